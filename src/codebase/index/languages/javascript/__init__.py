"""JavaScript and TypeScript."""

from .reader import JavaScriptReader
from .resolver import JavaScriptResolver

READER, RESOLVER = JavaScriptReader, JavaScriptResolver
