"""Solidity."""

from .reader import SolidityReader
from .resolver import SolidityResolver

READER, RESOLVER = SolidityReader, SolidityResolver
