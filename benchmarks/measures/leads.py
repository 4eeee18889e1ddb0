"""How many leads the rules find, and the CPU time that it takes with an empty cache and with a full one."""

import os
from pathlib import Path

from laneaudit.codebase.index import build_index
from laneaudit.codebase.leads import find_leads
from laneaudit.codebase.repository import take_snapshot

from ..harness.commands import empty_cache
from ..harness.inputs import Inputs, lines_of
from ..harness.result import Result, table


def measure(inputs: Inputs, quick: bool) -> Result:
    return Result(table=table(["Code", "Lines", "Leads", "Cold", "Warm"], map(row, inputs.repositories("leads"))))


def row(repo: Path) -> list[object]:
    with empty_cache():
        snapshot = take_snapshot(repo)
        index = build_index(snapshot)
        leads, cold_s = timed(snapshot, index)
        _, warm_s = timed(snapshot, index)
    return [repo.name, f"{lines_of(snapshot):,}", len(leads), f"{cold_s:.2f}", f"{warm_s:.2f}"]


def timed(snapshot, index):
    """The leads, and the CPU seconds of this process and its parsers."""
    began = sum(os.times()[:4])
    return find_leads(snapshot, index), sum(os.times()[:4]) - began
