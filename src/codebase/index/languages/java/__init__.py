"""Java."""

from .reader import JavaReader
from .resolver import JavaResolver

READER, RESOLVER = JavaReader, JavaResolver
