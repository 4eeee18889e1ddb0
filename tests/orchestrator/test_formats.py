"""What a release stored opens whole. A fixture is never edited: a new format gets a new one."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import get_args

import pytest

from laneaudit import SetupError, load_report, load_turns, render, resume_audit, run_audit
from laneaudit.orchestrator.journal.codec import TAGS, Row, entry_of, row_of
from laneaudit.orchestrator.journal.entries import Entry
from laneaudit.testing import FakeAPI, ScriptedModel, reports

FORMATS = Path(__file__).parent / "formats"
RUNS = sorted(journal.stem for journal in FORMATS.glob("*.jsonl"))


def rows_of(run):
    return [json.loads(line) for line in (FORMATS / f"{run}.jsonl").read_text().splitlines()]


def restore(run, repo, folder, **first_entry):
    """Each line of a fixture is a row of a run over `service`."""
    rows = rows_of(run)
    rows[0]["data"]["settings"]["repo"] = str(repo)
    rows[0]["data"] |= first_entry
    with closing(sqlite3.connect(folder / "journal.sqlite")) as database, database:
        database.execute("CREATE TABLE entries (position INTEGER PRIMARY KEY, time REAL, kind TEXT, data BLOB)")
        for position, row in enumerate(rows, 1):
            values = position, row["time"], row["kind"], json.dumps(row["data"]).encode()
            database.execute("INSERT INTO entries VALUES (?, ?, ?, ?)", values)


def like(released, now):
    """`now`, without the fields that were added since."""
    if isinstance(released, dict) and isinstance(now, dict):
        return {name: like(value, now.get(name, "missing")) for name, value in released.items()}
    if isinstance(released, list) and isinstance(now, list) and len(released) == len(now):
        return list(map(like, released, now))
    return now


def figures(report):
    return {name: value for name, value in report.items() if name not in ("summary", "usd_to_finish", "format_version")}


def test_the_fixtures_hold_every_kind_of_entry_of_format_1():
    assert len({row["kind"] for row in rows_of("journal-1-finished")}) == 17


@pytest.mark.parametrize("run", RUNS)
def test_a_stored_run_and_its_report_say_all_that_their_release_said(run, service, tmp_path):
    restore(run, service, tmp_path)
    released = figures(json.loads((FORMATS / f"{run}.report.json").read_text()))

    for stored in (tmp_path, FORMATS / f"{run}.report.json"):
        assert like(released, json.loads(render(load_report(stored), "json"))) == released


async def test_a_run_that_stopped_midway_resumes(service, tmp_path):
    restore("journal-1-stopped", service, tmp_path)

    stored, turns = load_report(tmp_path), load_turns(tmp_path)
    with FakeAPI() as api:
        resumed = await resume_audit(tmp_path, client=api.client())

    assert [finding.verdict for finding in stored.findings] == ["confirmed", "unverified"]
    assert turns["done"][0].steps[0].arguments == {"text": "Ids come from the URL."}
    assert {exchange.lane for exchange in api.requests} & stored.lanes.keys() == {"stopped"}
    assert (resumed.complete, [finding.verdict for finding in resumed.findings]) == (True, ["confirmed"] * 2)
    assert resumed.cost_usd == pytest.approx(stored.cost_usd + api.bill_usd)


@pytest.mark.parametrize("baseline", ["baseline-1.toml", "journal-1-finished.report.json"])
async def test_a_stored_baseline_still_suppresses(baseline, service):
    model = ScriptedModel(reports("orders.py", 5, title="SQL injection", cwe="CWE-89"))

    report = await run_audit(service, ["injection"], model=model, baseline=FORMATS / baseline)

    assert (report.findings, [finding.title for finding in report.suppressed]) == ([], ["SQL injection"])


def test_a_run_of_a_later_format_is_refused_by_name(service, tmp_path):
    restore("journal-1-stopped", service, tmp_path, format_version=99)

    with pytest.raises(SetupError, match="format 99"):
        load_report(tmp_path)


def test_every_stored_name_of_format_1_is_still_read():
    """A field that is renamed takes its default, so a run would open with, say, none of its findings."""

    for row in (row for run in RUNS for row in rows_of(run)):
        written = row_of(1, entry_of(Row(1, 0, row["kind"], json.dumps(row["data"]).encode())))

        assert written.kind == row["kind"]
        assert like(row["data"], json.loads(written.data)) == row["data"]


def test_every_kind_of_entry_has_a_tag():
    assert set(TAGS) == set(get_args(Entry))
