"""Move, as Aptos and Sui write it."""

from .reader import MoveReader
from .resolver import MoveResolver

READER, RESOLVER = MoveReader, MoveResolver
