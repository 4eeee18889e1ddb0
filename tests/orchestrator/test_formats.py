"""Run folders of every released format open whole. A fixture is never edited: a new format gets a new one."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from laneaudit import SetupError, load_report, load_turns, resume_audit
from laneaudit.testing import FakeAPI

FORMATS = Path(__file__).parent / "formats"


def restore(fixture, repo, folder, **first_entry):
    """Each line is a row of a run over `service` that was stopped with one lane done and one part-way."""
    rows = [json.loads(line) for line in fixture.read_text().splitlines()]
    rows[0]["data"]["settings"]["repo"] = str(repo)
    rows[0]["data"] |= first_entry
    with closing(sqlite3.connect(folder / "journal.sqlite")) as database, database:
        database.execute("CREATE TABLE entries (position INTEGER PRIMARY KEY, time REAL, kind TEXT, data BLOB)")
        for position, row in enumerate(rows, 1):
            values = position, row["time"], row["kind"], json.dumps(row["data"]).encode()
            database.execute("INSERT INTO entries VALUES (?, ?, ?, ?)", values)


@pytest.mark.parametrize("fixture", sorted(FORMATS.glob("*.jsonl")), ids=lambda path: path.stem)
async def test_a_stored_run_opens_whole_and_resumes(fixture, service, tmp_path):
    restore(fixture, service, tmp_path)

    stored, turns = load_report(tmp_path), load_turns(tmp_path)
    with FakeAPI() as api:
        resumed = await resume_audit(tmp_path, client=api.client())

    assert [(finding.title, finding.verdict) for finding in stored.findings] == [
        ("SQL injection", "confirmed"),
        ("Shell injection", "unverified"),
    ]
    assert (stored.complete, stored.unconfirmed_usd > 0) == (False, True)
    assert turns["done"][0].steps[0].arguments == {"text": "Ids come from the URL."}
    assert {exchange.lane for exchange in api.requests} & stored.lanes.keys() == {"stopped"}
    assert (resumed.complete, [finding.verdict for finding in resumed.findings]) == (True, ["confirmed"] * 2)
    assert resumed.cost_usd == pytest.approx(stored.cost_usd + api.bill_usd)


def test_a_run_of_a_later_format_is_refused_by_name(service, tmp_path):
    restore(FORMATS / "journal-1.jsonl", service, tmp_path, format_version=99)

    with pytest.raises(SetupError, match="format 99"):
        load_report(tmp_path)
