"""PHP."""

from .reader import PhpReader
from .resolver import PhpResolver

READER, RESOLVER = PhpReader, PhpResolver
