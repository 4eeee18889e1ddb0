"""How to go on from an incomplete audit."""

import math
import shlex
from pathlib import Path
from typing import NamedTuple

from ..lanes.spec import Ending
from ..lanes.tiers import AGENT
from .report import Report


class Advice(NamedTuple):
    text: str
    command: str = ""


def next_steps(report: Report, folder: Path, fail_on: str | None = None) -> list[Advice]:
    if report.complete:
        deeper = resume_command(folder, fail_on, math.ceil(2 * (report.max_usd or 0)))
        return [Advice("To go deeper with a higher cap:", deeper)] if report.depth_not_bought else []
    if report.max_usd is None or awaits_agents(report):
        return [Advice("To see what is left for agents:", f"laneaudit agent status {shlex.quote(str(folder))}")]
    endings = {lane.ending for lane in report.lanes.values() if not lane.ending.complete}
    # A cap that is too low need not stop any lane: it may have kept part of the scope out of the plan.
    cut_short = report.interrupted or bool(endings)
    if cut_short and Ending.OUT_OF_MONEY not in endings:
        return [Advice("To go on:", resume_command(folder, fail_on))]
    if cut_short or report.usd_to_finish or not endings:
        cap = _next_cap(report.max_usd, report)
        return [Advice("To go on with a higher cap:", resume_command(folder, fail_on, cap))]
    return []


def awaits_agents(report: Report) -> bool:
    return any(lane.model == AGENT and not lane.ending.complete for lane in report.lanes.values())


def resume_command(folder: Path, fail_on: str | None, max_usd: int | None = None) -> str:
    """The gate is not stored with the run, so it is given again."""
    cap, gate = f" --max-usd {max_usd}" if max_usd else "", f" --fail-on {fail_on}" if fail_on else ""
    return f"laneaudit resume {shlex.quote(str(folder))}{cap}{gate}"


def _next_cap(cap: float, report: Report) -> int:
    """Whole dollars, and one to spare: a request is sent only while its worst case still fits."""
    return math.ceil(cap + (report.usd_to_finish or cap)) + 1
