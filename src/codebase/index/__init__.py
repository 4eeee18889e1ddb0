"""Definitions, imports, inheritance and call edges of a repository, found without building or running it."""

from .build import build_index
from .chains import Chain
from .definitions import PUBLIC_API, VIEW, CallSite, Definition, Edge, is_served
from .guards import READ_ONLY
from .index import Index

__all__ = [
    "PUBLIC_API",
    "READ_ONLY",
    "VIEW",
    "CallSite",
    "Chain",
    "Definition",
    "Edge",
    "Index",
    "build_index",
    "is_served",
]
