"""Fixing a finding: a lane's edits, the patch that they make, and the engine's proof of it."""

from .edits import new_texts
from .proof import Proving, testing_hint
from .submit import submit_fix
from .toolchains import check_toolchains, toolchain_warnings

__all__ = ["Proving", "check_toolchains", "new_texts", "submit_fix", "testing_hint", "toolchain_warnings"]
