"""The settings file, the list of runs, and `recheck` as a command."""

import os
import time
from pathlib import Path

import pytest

from laneaudit import list_runs
from laneaudit.orchestrator.journal.folder import locked
from laneaudit.testing import answers, reports


@pytest.fixture(autouse=True)
def own_settings(tmp_path, monkeypatch):
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
    file = tmp_path / "XDG_CONFIG_HOME/laneaudit/config.toml"
    file.parent.mkdir(parents=True)
    return file


def test_flags_win_over_the_settings_file_and_a_named_file_over_your_own(laneaudit, app, own_settings, tmp_path):
    own_settings.write_text('tier = "deep"\nmax-usd = 7\nmodel = "claude-haiku-5-5"\nfail_on = "high"\n')
    (tmp_path / "notes.md").write_text("Mine.")
    (tmp_path / "team.toml").write_text('tier = "quick"\ncontext = "notes.md"\nlane = ["injection"]\n')

    def planned(*flags):
        plan = laneaudit("plan", app, "--format", "json", *flags).json
        return plan["tier"], plan["max_usd"]

    assert planned() == ("deep", 7)
    assert planned("--tier", "standard") == ("standard", 7)
    assert planned("--config", tmp_path / "team.toml") == ("quick", 2)
    assert laneaudit("audit", app, "--offline").code == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("max-ussd = 1", "Did you mean max-usd"),
        ('tier = "fast"', "tier is wrong"),
        ('offline = "no"', "true or false"),
        ("max-usd = [1]", "one string or number"),
        ("[audit]\ntier = 'deep'", "unknown key 'audit'"),
        ("tier = deep", "not valid TOML"),
    ],
)
def test_a_slip_in_the_settings_file_is_an_error(laneaudit, app, own_settings, text, message):
    own_settings.write_text(text)

    result = laneaudit("agent", "start", app)

    assert (result.code, message in result.err, "config.toml" in result.err) == (2, True, True)


def test_no_settings_file_in_the_audited_folder_is_used_unasked(laneaudit, app, monkeypatch):
    (app / "laneaudit").mkdir()
    for name in ("laneaudit/config.toml", "laneaudit.toml", "config.toml"):
        (app / name).write_text('exclude = ["app.py"]\n')
    monkeypatch.setenv("XDG_CONFIG_HOME", str(app))
    monkeypatch.chdir(app)

    assert laneaudit("audit", "--offline", "--fail-on", "high").code == 1


def test_runs_are_listed_with_their_size_and_only_old_idle_ones_are_pruned(laneaudit, app):
    for _ in range(3):
        laneaudit("audit", app, "--offline")
    new, old, busy = (run.folder for run in list_runs())
    for file in (*old.iterdir(), *busy.iterdir()):
        os.utime(file, (time.time() - 40 * 86_400,) * 2)
    (mine := new.parent / "mine").mkdir()
    laneaudit("plan", app, "--offline", "--since", "last")

    listed = laneaudit("runs")
    with locked(busy):
        pruned = laneaudit("runs", "--prune", "30", "--format", "json")

    assert [line.split()[-1] for line in listed.out.splitlines()[:1]] == [str(new)]
    assert listed.out.count(" kB ") == 3
    assert [Path(run["folder"]) for run in pruned.json] == [old]
    assert [folder.exists() for folder in (new, old, busy, mine)] == [True, False, True, True]


def test_recheck_gates_on_what_is_still_there(laneaudit, app, serve, tmp_path):
    guard = {"path": "app.py", "start_line": 6, "end_line": 6, "quote": "shlex.quote("}

    def checks(prompt):
        return answers(verdict="fixed", guard=guard) if "shlex" in prompt.opening else answers(verdict="open")

    serve(reports("app.py", line=6), lanes={"recheck": [checks]})
    laneaudit("audit", app, "--tier", "quick", "--out", tmp_path / "run")

    before = laneaudit("recheck", tmp_path / "run", "--fail-on", "high")
    (app / "app.py").write_text((app / "app.py").read_text().replace('request.args["host"]', "shlex.quote(host)"))
    after = laneaudit("recheck", tmp_path / "run", "--fail-on", "high")

    assert (before.code, "1 still there" in before.out) == (1, True)
    assert (after.code, "1 fixed" in after.out) == (0, True)
