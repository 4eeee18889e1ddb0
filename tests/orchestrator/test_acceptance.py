"""What an acceptance covers, when it lapses, and what an update of the baseline may do."""

import pytest

from laneaudit import Role, SetupError, render, run_audit, write_baseline
from laneaudit.orchestrator.baseline import read_baseline
from laneaudit.testing import ScriptedModel, answers, reports

SINK = "os.system(command)"
REASON = "Only admins reach it."
APP = f"""import os

from flask import Flask, abort, request

app = Flask(__name__)
TOOL = "convert"


def admin_required(view):
    if not request.user.is_admin:
        abort(403)
    return view


def is_plain(name):
    return name.isalnum()


def resize(name):
    command = TOOL + name
    if is_plain(name):
        log(name)
        {SINK}


@app.route("/resize")
@admin_required
def view():
    resize("logo")
    return "done"


def unrelated():
    return 1
"""
LAPSES = {
    "a guard is taken off its caller": ("@admin_required\n", "", "guards"),
    "the guard is emptied": ("abort(403)", "pass", "guards"),
    "a constant becomes input": ("TOOL + name", 'request.args["c"]', "code"),
    "a constant of the module becomes input": ('"convert"', "input()", "code"),
    "the line leaves its condition": (f"        {SINK}", f"    {SINK}", "code"),
    "a second flaw joins it": ("log(name)", 'os.system(request.args["x"])', "code"),
    "the line is rewritten": (SINK, "os.system(command + name)", "code"),
    "its caller passes input": ('"logo"', 'request.args["n"]', "calls it"),
    "a check that it calls is emptied": ("name.isalnum()", "True", "that it calls"),
    "a new way in": ("def unrelated():\n", '@app.route("/x")\ndef other(n):\n    resize(n)\n', "guards"),
}
HOLDS = {
    "lines move": ("import os\n", "import os\nimport sys\n\nOTHER = 1\n"),
    "comments are added": ("    command =", '    """Shrink it."""\n    # By name.\n\n    command ='),
    "it is indented anew": ("    ", "\t"),
    "it is wrapped anew": ("log(name)", "log(\n            name\n        )"),
    "it is renamed": ("resize(", "shrink("),
    "another function changes": ("return 1", "return 2"),
    "its caller changes after the call": ('"done"', '"ok"'),
}


def line_of(repo, text, path="app.py"):
    return max(n for n, line in enumerate((repo / path).read_text().split("\n"), 1) if text in line)


def flaw(repo, text="os.system(command", severity="low", path="app.py"):
    return reports(path, line_of(repo, text, path), title="Command injection", cwe="CWE-78", severity=severity)


async def audit(repo, *steps, lanes=("injection",), **options):
    return await run_audit(repo, lanes, model=ScriptedModel(*steps), **options)


def edit(repo, old, new):
    (repo / "app.py").write_text((repo / "app.py").read_text().replace(old, new))


@pytest.fixture
def repo(make_repo):
    return make_repo({"app.py": APP})


@pytest.fixture
async def baseline(repo, tmp_path):
    write_baseline(await audit(repo, flaw(repo)), tmp_path / "baseline.toml", reason=REASON)
    return tmp_path / "baseline.toml"


@pytest.mark.parametrize("change", LAPSES)
async def test_an_acceptance_lapses_with_what_it_rests_on(repo, baseline, change):
    old, new, why = LAPSES[change]
    edit(repo, old, new)

    report = await audit(repo, flaw(repo), baseline=baseline)

    [finding] = report.findings
    assert (finding.reopened.reason, finding.verdict) == (REASON, "confirmed")
    assert why in finding.reopened.why
    assert (report.suppressed, report.fixed, report.unknown) == ([], [], [])


@pytest.mark.parametrize("change", HOLDS)
async def test_an_acceptance_outlasts_what_does_not_matter(repo, baseline, change):
    edit(repo, *HOLDS[change])

    report = await audit(repo, flaw(repo), baseline=baseline)

    assert (report.findings, [finding.suppression for finding in report.suppressed]) == ([], [REASON])
    assert list(report.lanes) == ["injection"]


async def test_a_baseline_holds_no_code_but_the_quote(baseline):
    [entry] = read_baseline(baseline).entries

    lengths = {name: {len(digest) for digest in digests} for name, digests in entry.fingerprint}
    assert lengths == {"code": {16}, "guards": {16}, "callers": {16}, "callees": {16}, "seals": set(), "outline": set()}


async def test_a_finding_that_comes_back_worse_is_reopened_in_every_report(repo, baseline):
    report = await audit(repo, flaw(repo, severity="critical"), baseline=baseline)

    for name in ("report.md", "report.html", "report.json", "report.sarif"):
        assert "It was low, and is now critical." in (report.folder / name).read_text()
    assert "1 of them reopened" in render(report, "markdown")


@pytest.mark.parametrize(("reason", "upheld"), [(REASON, True), (REASON, False), ("", True)])
async def test_only_a_verifier_that_is_shown_the_reason_can_uphold_it(repo, baseline, reason, upheld):
    baseline.write_text(baseline.read_text().replace(REASON, reason))
    edit(repo, "log(name)", "print(name)")
    verdict = {"finding": 1, "verdict": "confirmed", "reason": "The guard stands.", "upheld": upheld}
    model = ScriptedModel(flaw(repo), lanes={Role.VERIFY: [answers(verdicts=[verdict])]})

    report = await run_audit(repo, ["injection"], model=model, baseline=baseline)

    assert [REASON in prompt.brief for prompt in model.requests if prompt.role is Role.VERIFY] == [bool(reason)]
    assert (len(report.suppressed), len(report.findings)) == ((1, 0) if reason and upheld else (0, 1))


async def test_a_new_line_of_a_script_that_is_quoted_with_an_accepted_one_is_in_force(make_repo, tmp_path):
    repo = make_repo({"app.py": 'import os\n\nos.system("ls " + input())\n'})
    write_baseline(await audit(repo, flaw(repo, "ls")), tmp_path / "baseline.toml")
    edit(repo, "input())\n", 'input())\n\nos.system("rm " + input())\n')

    both = reports("app.py", 3, end_line=5, title="Command injection", cwe="CWE-78", severity="low")

    assert len((await audit(repo, both, baseline=tmp_path / "baseline.toml")).findings) == 1
    assert (await audit(repo, flaw(repo, "ls"), baseline=tmp_path / "baseline.toml")).findings == []


async def test_a_setting_stays_accepted_while_others_and_the_prose_above_it_change(make_repo, tmp_path):
    repo = make_repo({"app.py": '"""Settings."""\nAPPS = [\n    "a",\n]\n\nDEBUG = True\n'})
    write_baseline(await audit(repo, flaw(repo, "DEBUG")), tmp_path / "baseline.toml")
    edit(repo, '"""Settings."""\nAPPS = [', '# Mine.\n"""The settings."""\nimport os\nAPPS = [\n    "b",')

    assert (await audit(repo, flaw(repo, "DEBUG"), baseline=tmp_path / "baseline.toml")).findings == []


async def test_a_flaw_quoted_where_its_value_is_built_is_neither_fixed_nor_new(repo, baseline):
    report = await audit(repo, flaw(repo, "command ="), lanes=None, baseline=baseline)

    assert (report.findings, len(report.suppressed), report.fixed) == ([], 1, [])


@pytest.mark.parametrize(
    ("files", "fixed"),
    [
        ({}, False),
        ({"app.py": APP.replace(SINK, f"{SINK}  # Checked.")}, False),
        ({"app.py": "x = 1\n", "images.py": APP}, False),
        ({"app.py": APP.replace(SINK, "run([TOOL, name])")}, True),
        ({"app.py": "x = 1\n"}, True),
    ],
)
async def test_nothing_is_fixed_while_its_code_stands(repo, baseline, make_repo, files, fixed):
    report = await audit(make_repo(files), lanes=None, baseline=baseline)

    assert (len(report.fixed), len(report.unknown)) == (fixed, not fixed)


async def test_a_fixed_entry_keeps_its_reason_until_it_is_pruned(repo, baseline):
    edit(repo, SINK, "pass")
    report, before = await audit(repo, lanes=None, baseline=baseline), baseline.read_text()

    assert (write_baseline(report, baseline).fixed, baseline.read_text()) == (report.fixed, before)
    assert write_baseline(report, baseline, prune=True).dropped == report.fixed
    assert read_baseline(baseline).entries == []


async def test_an_update_accepts_only_what_it_is_told_to(repo, baseline):
    baseline.write_text(baseline.read_text().replace("[[findings]]", "# See the review.\n[[findings]]"))
    edit(repo, "@admin_required\n", "")
    edit(repo, "return 1", "os.popen(input())")
    steps = flaw(repo), flaw(repo, "os.popen")
    report, before = await audit(repo, *steps, baseline=baseline), baseline.read_text()
    new, reopened = sorted(report.findings, key=lambda finding: bool(finding.reopened))

    assert sorted(write_baseline(report, baseline).in_force) == sorted([new.id, reopened.id])
    for mistake, advice in [
        ({"accept": [new.id]}, "--reason"),
        ({"accept": ["x"]}, "no finding x"),
        ({"reason": "x"}, "--accept"),
    ]:
        with pytest.raises(SetupError, match=advice):
            write_baseline(report, baseline, **mistake)
    assert baseline.read_text() == before

    write_baseline(report, baseline, accept=[reopened.id])
    write_baseline(report, baseline, accept=[new.id], reason="Dead code.")

    assert [entry.reason for entry in read_baseline(baseline).entries] == [REASON, "Dead code."]
    assert "# See the review." in baseline.read_text()
    assert (await audit(repo, *steps, baseline=baseline)).findings == []


async def test_an_entry_that_its_owner_removed_stays_removed(repo, baseline):
    report = await audit(repo, flaw(repo), baseline=baseline)
    baseline.write_text(baseline.read_text().partition("[[findings]]")[0])

    assert write_baseline(report, baseline).in_force == [report.suppressed[0].id]
    assert read_baseline(baseline).entries == []


async def test_a_baseline_of_format_1_suppresses_and_is_upgraded_by_an_update(repo, tmp_path):
    baseline = tmp_path / "baseline.toml"
    entry = f'id = "a"\nreason = "{REASON}"\ncwe = "CWE-78"\npath = "app.py"\nfunction = "resize"\nquote = "{SINK}"\n'
    baseline.write_text(f"format_version = 1\n\n[[findings]]\n{entry}")

    report = await audit(repo, flaw(repo), baseline=baseline)
    write_baseline(report, baseline)
    edit(repo, "@admin_required\n", "")
    later = await audit(repo, flaw(repo), baseline=baseline)

    assert (report.findings, "no fingerprint" in report.warnings[0]) == ([], True)
    assert (later.findings[0].reopened.reason, later.warnings) == (REASON, [])
