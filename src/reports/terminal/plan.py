"""A plan: what would be read, by which lanes, and at what cost."""

from rich.console import Console

from ...tools.findings import Record
from .lines import print_lines, wrapped


def print_plan(plan: Record, console: Console) -> None:
    print_lines(wrapped(plan.model_dump_json(indent=2), console.width), console)
