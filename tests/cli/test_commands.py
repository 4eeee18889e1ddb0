import json
import re
import shlex

import pytest

from laneaudit.cli import main
from laneaudit.findings import Severity
from laneaudit.lanes.tiers import TIERS
from laneaudit.testing import refuses


@pytest.fixture
def run(laneaudit, app, tmp_path):
    assert laneaudit("audit", app, "--offline", "--lane", "injection", "--out", tmp_path / "run").code == 0
    return tmp_path / "run"


def test_help_offers_every_tier_and_severity(laneaudit):
    text = laneaudit("audit", "--help").out

    assert "|".join(TIERS) in text
    assert "|".join(Severity) in text


def test_every_command_and_option_is_in_the_manual(laneaudit, project):
    manual = (project / "docs" / "commands.md").read_text()
    commands = re.findall(r"^  (\w+)  ", laneaudit("--help").out, re.MULTILINE)
    helps = "".join(laneaudit(command, "--help").out for command in commands)

    assert "audit" in commands
    assert [name for name in {*commands, *re.findall(r"--[a-z-]+", helps)} if name not in manual] == []


def test_no_command_is_a_mistake_and_the_version_is_not(laneaudit):
    assert laneaudit().code == 2
    assert re.fullmatch(r"laneaudit \d+\.\d+\S*\n", laneaudit("--version").out)


def test_plan_needs_no_key_and_shows_the_lanes_that_lanes_lists(laneaudit, shop):
    presets = [line.split()[0] for line in laneaudit("lanes").out.splitlines()]

    text = laneaudit("plan", shop, "--lane", presets[0])
    data = laneaudit("plan", shop, "--lane", presets[0], "--max-usd", "3", "--format", "json")

    assert (text.code, data.code, data.json["max_usd"]) == (0, 0, 3)
    assert presets[0] in text.out


def test_report_rebuilds_lost_files_and_prints_each_format(laneaudit, run):
    findings = json.loads((run / "report.json").read_text())["findings"]
    (run / "report.json").unlink()

    assert laneaudit("report", run, "--format", "json").json["findings"] == findings != []
    assert laneaudit("report", run, "--format", "markdown-full").out == (run / "report.md").read_text()
    assert laneaudit("report", run, "--format", "sarif").json["version"] == "2.1.0"
    assert laneaudit("report", run, "--fail-on", "low").code == 1
    assert (run / "report.json").exists()


def test_the_report_of_an_incomplete_run_does_not_exit_0(laneaudit, serve, app, tmp_path):
    serve(refuses())
    audited = laneaudit("audit", app, "--lane", "injection", "--out", tmp_path / "run")

    assert "laneaudit resume" in audited.err
    assert laneaudit("report", tmp_path / "run").code == 3


def test_trace_shows_the_tree_and_one_lanes_calls(laneaudit, run):
    assert "injection" in laneaudit("trace", run).out
    assert "os.system" in laneaudit("trace", run, "--lane", "injection").out
    assert laneaudit("trace", run, "--lane", "oracles").code == 2


def test_a_baseline_opens_the_gate_and_keeps_its_reasons(laneaudit, app, run, tmp_path):
    file = tmp_path / "new folder" / "baseline.toml"
    laneaudit("baseline", run, "--out", file)
    file.write_text(re.sub(r'reason = ".*"', 'reason = "Staff only."', file.read_text()))
    assert laneaudit("baseline", run / "report.json", "--out", file).code == 0

    result = laneaudit("audit", app, "--offline", "--baseline", file, "--fail-on", "info", "--format", "json")

    assert result.code == 0
    assert [finding["suppression"] for finding in result.json["suppressed"]] == ["Staff only."]


@pytest.mark.parametrize("command", ["report", "trace", "baseline", "resume"])
def test_the_page_that_an_audit_names_stands_for_its_run(laneaudit, run, command):
    by_page = laneaudit(command, run / "report.html")

    assert by_page.code == 0
    assert by_page.out == laneaudit(command, run).out != ""


def test_a_baseline_never_replaces_a_report(laneaudit, run, tmp_path):
    report = (run / "report.json").read_text()
    (kept := tmp_path / "Accepted.JSON").write_text(report)

    result = laneaudit("baseline", run, "--out", kept)

    assert (result.code, kept.read_text()) == (2, report)
    assert "baseline.toml" in result.err


def test_index_reads_the_working_folder_by_default(laneaudit, shop, monkeypatch):
    monkeypatch.chdir(shop)

    assert "search_products -> products_named" in laneaudit("index").out


def test_index_prints_calls_as_lines_or_json(laneaudit, shop):
    edges = laneaudit("index", shop, "--format", "json").json["edges"]

    assert ("search_products", "products_named") in [(e["caller"]["name"], e["callee"]["name"]) for e in edges]
    assert "shop/catalog.py:24: search_products -> products_named" in laneaudit("index", shop).out


def test_tool_prints_the_result_or_the_error_that_a_model_would_get(laneaudit, app):
    found = laneaudit("tool", app, "Search_Files", '{"query": "os.system"}')
    missed = laneaudit("tool", app, "read_file", '{"path": "ap.py"}')

    assert (found.code, found.json) == (0, [{"file": "app.py", "line": 6}])
    assert missed.code == 2
    assert "app.py" in missed.out


@pytest.mark.parametrize(
    ("call", "hint"), [("cat {}", "read_file"), ("read_file app.py", "JSON"), ("read_file []", "JSON")]
)
def test_a_mistyped_tool_call_says_what_is_expected(laneaudit, app, call, hint):
    result = laneaudit("tool", app, *shlex.split(call))

    assert result.code == 2
    assert hint in result.err


def test_source_and_paths_cannot_command_the_terminal_or_the_ci_log(laneaudit, make_repo):
    repo = make_repo({"a.py": "x = '\x1b]0;title\x07 ##[error]'\n"})

    shown = laneaudit("tool", repo, "read_file", '{"path": "a.py"}').out
    refused = laneaudit("plan", repo / "\x1b[2J\n::error::x").err

    assert r"\x1b]0;title" in shown
    assert not re.search(r"\x1b|##\[|^::", shown + refused, re.MULTILINE)


@pytest.mark.parametrize("bug", [EOFError, ZeroDivisionError])
def test_a_crash_is_one_line_and_never_exits_0_or_1(capsys, bug):
    class Arguments:
        def __iter__(self):
            raise bug

    assert main(Arguments()) == 3
    assert capsys.readouterr().err.startswith(f"error: A bug in laneaudit stopped it: {bug.__name__}()")
