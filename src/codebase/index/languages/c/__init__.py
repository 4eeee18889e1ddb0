"""C and C++."""

from .reader import CReader
from .resolver import CResolver

READER, RESOLVER = CReader, CResolver
