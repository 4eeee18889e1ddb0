"""Secrets in text: finding them, masking them before code is sent, and keeping them out of what is shared."""

from .masking import MASK, Span, find_secrets, has_bare_values, mask, mask_spans
from .patterns import patterns_version
from .redaction import Redactor, is_masked_id, shared_id, without_values
from .seals import seal

__all__ = [
    "MASK",
    "Redactor",
    "Span",
    "find_secrets",
    "has_bare_values",
    "is_masked_id",
    "mask",
    "mask_spans",
    "patterns_version",
    "seal",
    "shared_id",
    "without_values",
]
