"""Digests that tell this machine whether a secret has changed, and tell nobody else anything."""

import hmac
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_state_path

from ...common.files import write_atomically

KEY_BYTES = 32


def seal(subject: str, value: str) -> str:
    """Two can be compared if they agree up to the colon: they are then of one subject, and under one key."""
    key = _key(user_state_path("laneaudit") / "seal.key")
    tag, digest = (hmac.digest(key, ascii(parts).encode(), "sha256").hex() for parts in ([subject], [subject, value]))
    return f"{tag[:8]}:{digest[:16]}"


@cache
def _key(file: Path) -> bytes:
    """Where none can be kept, it lasts as long as the process."""
    with suppress(OSError):
        if len(kept := file.read_bytes()) == KEY_BYTES:
            return kept
    key = os.urandom(KEY_BYTES)
    with suppress(OSError):
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(file, key)
    return key
