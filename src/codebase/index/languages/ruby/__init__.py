"""Ruby."""

from .reader import RubyReader
from .resolver import RubyResolver

READER, RESOLVER = RubyReader, RubyResolver
