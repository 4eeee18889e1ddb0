"""Syntax trees of untrusted files: made in processes that can be killed, with the results cached."""

from .cache import Cache
from .grammars import language_of
from .pool import Job, Pool, parse_each

__all__ = ["Cache", "Job", "Pool", "language_of", "parse_each"]
