"""One shape, size and tier over several seeds, in a process of its own. It prints a line of JSON for each."""

import argparse
import asyncio
import json
import re
import tempfile
from pathlib import Path

from .clock import virtual_loop


async def trial(shape: str, lines: int, tier: str, seed: int, folder: Path) -> dict[str, object]:
    from laneaudit import Role, Verdict, plan_audit, resume_audit, run_audit
    from laneaudit.reports.advice import next_steps

    from .auditor import SHAPES, Auditor, write_repository

    repo, model = folder / "repo", Auditor(SHAPES[shape], seed, lines)
    write_repository(repo, lines)
    plan = await plan_audit(repo, tier=tier)
    first = last = await run_audit(repo, model=model, tier=tier, out=folder / "run")
    bill = model.bill_usd
    if not first.complete:
        cap = re.search(r"--max-usd (\d+)", next_steps(first, first.folder)[-1].command)
        last = await resume_audit(first.folder, model=model, max_usd=cap and int(cap[1]))
    hunters = [lane for lane in first.lanes.values() if lane.role is Role.HUNT]
    return {
        "planned_usd": plan.likely_usd,
        "bill_usd": bill,
        "complete": first.complete,
        "read": first.coverage.percent,
        "findings": len(first.findings),
        "confirmed": sum(finding.verdict is Verdict.CONFIRMED for finding in first.findings),
        "hunters": len(hunters),
        "cut_short": sum(not lane.ending.complete or "share" in lane.reason for lane in hunters),
        "finished": last.complete,
        "total_usd": model.bill_usd,
        "within_cap": bill <= first.max_usd and model.bill_usd <= last.max_usd,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, kind in {"shape": str, "lines": int, "tier": str, "seeds": int}.items():
        parser.add_argument(name, type=kind)
    options = parser.parse_args()
    with asyncio.Runner(loop_factory=virtual_loop) as runner:
        for seed in range(options.seeds):
            with tempfile.TemporaryDirectory() as folder:
                print(json.dumps(runner.run(trial(options.shape, options.lines, options.tier, seed, Path(folder)))))


if __name__ == "__main__":
    main()
