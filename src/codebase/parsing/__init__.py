"""Syntax trees of untrusted files: made in processes that can be killed, with the results cached."""

from .cache import Cache
from .grammars import language_of
from .pool import Ahead, Job, Pool, parse_each

__all__ = ["Ahead", "Cache", "Job", "Pool", "language_of", "parse_each"]
