"""laneaudit as it is installed: journal, ledger, trace and reports all on."""

import tempfile
from contextlib import closing
from pathlib import Path

from laneaudit import AuditStarted, Budget, Lane, LaneEnded, run_audit, tool
from laneaudit.common.run_files import JOURNAL_FILE
from laneaudit.lanes.entries import Replied
from laneaudit.lanes.models.pricing import usd
from laneaudit.orchestrator.journal import SQLiteStore, entry_of
from laneaudit.orchestrator.journal.entries import Held, Released

from ..harness.job import Effort, Job

NO_CAP_USD = 100_000


async def work(job: Job, effort: Effort) -> None:
    def on_event(event: object) -> None:
        if isinstance(event, AuditStarted):
            effort.lanes.start()
        elif isinstance(event, LaneEnded):
            effort.lanes.stop()

    budget = Budget(max_turns=job.max_turns, max_tool_calls=100 * job.max_turns)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "run")
        await run_audit(
            job.repo or _one_line(Path(folder, "repo")),
            [Lane(name=name, focus=focus, budget=budget) for name, focus in job.lanes.items()],
            tools=[tool(function) for function in job.tools],
            model=job.model,
            max_usd=job.max_usd or NO_CAP_USD,
            concurrency=len(job.lanes),
            verify=False,
            on_event=on_event,
            out=out,
        )
        if job.max_usd:
            effort.held_usd = _open_holds(out)


def _one_line(repo: Path) -> Path:
    repo.mkdir()
    (repo / "app.py").write_text("pass\n")
    return repo


def _open_holds(out: Path) -> list[float]:
    holds, totals = {}, []
    with closing(SQLiteStore(out / JOURNAL_FILE)) as store:
        for entry in map(entry_of, store.rows(after=0)):
            if isinstance(entry, Held):
                holds[entry.lane] = entry.amount
                totals.append(usd(sum(holds.values())))
            elif isinstance(entry, Replied | Released):
                holds.pop(entry.lane, None)
    return totals
