import json
import re
import stat

import pytest

from laneaudit.common.errors import StorageError
from laneaudit.reports.formats import render, write_reports
from laneaudit.reports.report import FileCoverage, LaneReport, Report

FILES = ["report.html", "report.json", "report.md", "report.sarif"]


@pytest.fixture(params=["text", "json", "markdown", "markdown-full", "sarif", "html"])
def show(request, tmp_path):
    def show(report):
        if request.param != "html":
            return render(report, request.param)
        write_reports(report, tmp_path, {})
        return (tmp_path / "report.html").read_text().partition("<body>")[2].partition("<script")[0]

    return show


def test_an_incomplete_audit_with_no_findings_never_reads_as_clean(show, make_report):
    coverage = {"percent": 25, "lines_read": 10, "files": {"a.py": FileCoverage(lines=40, lines_read=10)}}

    text = show(make_report(coverage, complete=False, problems=["Lane x failed."], usd_to_finish=1.5))

    assert "Audit incomplete" in text[:500]
    assert "read 25% of 40 lines" in text[:500]
    assert "Lane x failed." in text
    assert "1.50" in text
    assert "Audit complete" not in text
    assert "No findings" not in text


def test_a_complete_audit_leads_with_that_and_how_much_was_read(show, make_report, make_finding):
    text = show(make_report(findings=[make_finding()]))

    assert text.index("Audit complete") < text.index("read 100% of 40 lines in 1 file") < text.index("SQL is built")


@pytest.mark.parametrize("offline", [True, False])
def test_only_an_offline_run_says_that_no_model_reviewed_it(show, make_report, offline):
    assert ("rule matches that no model reviewed" in show(make_report(offline=offline))) is offline


@pytest.mark.parametrize("show", ["text", "markdown", "markdown-full", "sarif", "html"], indirect=True)
def test_what_was_left_out_is_counted_and_named(show, make_report):
    coverage = {
        "unparsed": {"deep.py": "the parser crashed"},
        "ignored": {"binary": ["a.png", "b.png"]},
        "out_of_scope": {"test": ["check.py"]},
        "unresolved_imports": ["forge-std"],
    }
    lanes = {"slow": LaneReport(model="m", ending="wrapped_up", reason="30 turns")}

    text = show(make_report(coverage, lanes=lanes))

    for words in ("1 file not parsed", "deep.py (the parser crashed)", "forge-std", "slow (30 turns)"):
        assert words in text
    assert re.search(r"2 paths ignored\W+binary", text)
    assert re.search(r"1 path out of scope\W+test", text)


def test_an_empty_diff_says_that_there_was_nothing_to_read(show, make_report):
    report = make_report({"lines": 0, "lines_read": 0, "files": {}}, diff="main", lanes={}, stages={})

    assert "no code in scope changed since main" in show(report)


def test_a_finding_with_no_location_or_detail_is_still_shown(show, make_report, make_finding):
    bare = make_finding("Bare", locations=[], cwe=None, description="", recommendation="", lanes=[])

    assert "Bare" in show(make_report(findings=[bare], rejected=[bare], suppressed=[bare]))


def test_the_json_reads_back_as_the_same_report(report_saying, hostile):
    report = report_saying(hostile + "\x7f é \\##[")

    assert Report.model_validate_json(render(report, "json")) == report


def test_report_files_are_owner_only_and_leave_nothing_else_behind(make_report, tmp_path):
    (tmp_path / "report.md").touch(mode=0o666)

    write_reports(make_report(), tmp_path, {})

    assert {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == dict.fromkeys(FILES, 0o600)


@pytest.mark.parametrize("name", FILES)
def test_a_link_in_the_run_folder_is_replaced_and_never_written_through(make_report, tmp_path, name):
    victim, folder = tmp_path / "victim", tmp_path / "run"
    victim.write_text("mine")
    folder.mkdir()
    (folder / name).symlink_to(victim)

    write_reports(make_report(), folder, {})

    assert victim.read_text() == "mine"
    assert not (folder / name).is_symlink()


def test_the_json_is_saved_even_when_another_format_cannot_be(make_report, tmp_path):
    (tmp_path / "report.md").mkdir()

    with pytest.raises(StorageError, match="laneaudit report"):
        write_reports(make_report(), tmp_path, {})

    assert json.loads((tmp_path / "report.json").read_text())["complete"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["report.json", "report.md"]
