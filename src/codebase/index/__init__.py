"""Definitions, imports, inheritance and call edges of a repository, found without building or running it."""

from .build import build_index
from .chains import Chain
from .definitions import CallSite, Definition, Edge
from .guards import READ_ONLY
from .index import Index

__all__ = ["READ_ONLY", "CallSite", "Chain", "Definition", "Edge", "Index", "build_index"]
