"""Python."""

from .reader import PythonReader
from .resolver import PythonResolver

READER, RESOLVER = PythonReader, PythonResolver
