"""Go."""

from .reader import GoReader
from .resolver import GoResolver

READER, RESOLVER = GoReader, GoResolver
