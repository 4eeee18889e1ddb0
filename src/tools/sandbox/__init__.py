"""Running commands for a lane: only on request, only on a copy, and only under bubblewrap."""

from .command import Sandbox, run_command

__all__ = ["Sandbox", "run_command"]
