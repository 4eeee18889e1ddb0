"""Rust."""

from .reader import RustReader
from .resolver import RustResolver

READER, RESOLVER = RustReader, RustResolver
