"""C#."""

from .reader import CSharpReader
from .resolver import CSharpResolver

READER, RESOLVER = CSharpReader, CSharpResolver
