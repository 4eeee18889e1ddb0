import sqlite3
from contextlib import closing

import pytest

from laneaudit import AuditStarted, Policy, SetupError, resume_audit, run_audit
from laneaudit.testing import ScriptedModel


async def test_an_older_report_is_gone_before_any_lane_runs(service):
    out = (await run_audit(service, model="offline")).folder
    for file in (*out.glob("journal.*"), out / "trace.jsonl"):
        file.unlink()
    seen = []

    def look(event):
        if isinstance(event, AuditStarted):
            seen.append(list(out.glob("report.*")))

    await run_audit(service, model="offline", out=out, on_event=look)

    assert seen == [[]]


async def test_another_programs_database_is_not_taken_for_a_run_that_never_began(service, tmp_path):
    with closing(sqlite3.connect(tmp_path / "journal.sqlite")) as database:
        database.execute("CREATE TABLE diary (day)")
    before = (tmp_path / "journal.sqlite").read_bytes()

    with pytest.raises(SetupError, match="another --out"):
        await run_audit(service, model="offline", out=tmp_path)

    assert (tmp_path / "journal.sqlite").read_bytes() == before


async def test_a_complete_run_does_not_vouch_for_source_that_has_changed_since(service):
    report = await run_audit(service, model="offline")
    (service / "orders.py").write_text("eval(input())\n")

    with pytest.raises(SetupError, match=r"source has changed.*orders\.py"):
        await resume_audit(report.folder)


async def test_a_resume_can_neither_drop_the_policy_nor_change_the_model(service):
    model, policy = ScriptedModel(), Policy(max_usd=1)
    first = await run_audit(service, ["injection"], model=model, policy=policy, max_usd=0.001)

    with pytest.raises(SetupError, match="without its policy"):
        await resume_audit(first.folder, model=model, max_usd=100)
    with pytest.raises(SetupError, match="keeps the models"):
        await resume_audit(first.folder, model="offline", policy=policy, max_usd=100)

    assert model.requests == []
    assert (await resume_audit(first.folder, model=model, policy=policy, max_usd=100)).max_usd == 1
