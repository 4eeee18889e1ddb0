"""Definitions, imports, inheritance and call edges of a repository, found without building or running it."""

from .build import build_index
from .definitions import CallSite, Definition, Edge
from .index import Index

__all__ = ["CallSite", "Definition", "Edge", "Index", "build_index"]
