import subprocess

import pytest

from laneaudit import Lane, resume_audit, run_audit
from laneaudit.testing import ScriptedModel, reports


def commit(service):
    for command in (["init"], ["add", "."], ["commit", "-m", "Begin"]):
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.run([*git, *command], cwd=service, check=True, capture_output=True)


@pytest.fixture
def checkout(service):
    commit(service)
    return service


@pytest.mark.parametrize("lanes", [None, ["injection"]])
async def test_an_empty_change_is_complete_and_costs_nothing(checkout, lanes):
    report = await run_audit(checkout, lanes, model=ScriptedModel(), diff="HEAD")

    assert (report.complete, report.lanes, report.cost_usd) == (True, {}, 0)


async def test_lanes_see_a_deleted_guard_and_only_the_change_counts_as_scope(checkout):
    guard = "    if not order_id.isdigit():\n        raise ValueError(order_id)\n"
    (checkout / "orders.py").write_text((checkout / "orders.py").read_text().replace(guard, ""))
    model = ScriptedModel()

    report = await run_audit(checkout, model=model, diff="HEAD")

    assert all("order_id.isdigit()" in prompt.opening for prompt in model.requests)
    assert (list(report.coverage.files), report.complete) == (["orders.py"], True)


@pytest.mark.parametrize("lanes", [None, ["injection"]])
async def test_a_change_that_only_deletes_a_file_is_audited(checkout, lanes):
    (checkout / "orders.py").unlink()
    model = ScriptedModel(reports("orders.py", 9, quote="if not order_id.isdigit():"))

    report = await run_audit(checkout, lanes, model=model, diff="HEAD")

    assert ([finding.verdict for finding in report.findings], report.complete) == (["confirmed"], True)


async def test_a_lane_whose_paths_the_change_does_not_touch_is_left_out(checkout):
    (checkout / "new.py").write_text("print(1)\n")

    report = await run_audit(
        checkout, [Lane(name="a", focus="b", paths=["orders.py"])], model=ScriptedModel(), diff="HEAD"
    )

    assert (report.lanes, report.cost_usd) == ({}, 0)
    assert not report.complete


async def test_in_a_long_file_only_what_the_change_touches_is_audited(service):
    old = 'def old(name):\n    os.system("ls " + name)\n'
    text = "import os\n\n\n" + old + "".join(f"\n\ndef filler_{n}():\n    return {n}\n" for n in range(200))
    (service / "long.py").write_text(text)
    commit(service)
    (service / "long.py").write_text(text + "\n\n" + old.replace("old", "new"))
    model = ScriptedModel()

    planned = await run_audit(service, model=model, diff="HEAD")
    offline = await run_audit(service, model="offline", diff="HEAD")

    assert (planned.complete, planned.coverage.percent, planned.coverage.lines) == (True, 100, 44)
    assert all("def new" in prompt.opening and "def old" not in prompt.opening for prompt in model.requests)
    assert ([finding.locations[0].function for finding in offline.findings], offline.complete) == (["new"], True)


async def test_an_old_sink_that_the_change_first_feeds_is_reported(service):
    text = 'import os\n\nfrom flask import request\n\n\ndef run(name):\n    os.system("ls " + name)\n\n\n# Views.\n'
    (service / "views.py").write_text(text)
    commit(service)
    (service / "views.py").write_text(text + 'def listing():\n    return run(request.args["name"])\n')

    report = await run_audit(service, model="offline", diff="HEAD")

    assert [(finding.cwe, finding.locations[0].function) for finding in report.findings] == [("CWE-78", "run")]


HEAD = "import os\nfrom flask import request\n"
FLAWED = 'def f():\n    os.system(request.args["x"])\n'
SINK = 'import os\n\n\ndef run(name):\n    os.system("ls " + name)\n'
FAR = "".join(f"def filler_{n}():\n    return {n}\n" for n in range(100))
XML = f"from flask import request\n{FAR}def f():\n    return ET.fromstring(request.data)\n"
BLAME = {
    "a rename": ({"a.py": HEAD + FLAWED}, {"a.py": None, "b/c.py": HEAD + FLAWED}, []),
    "a deleted neighbour": ({"a.py": f"{HEAD}{FLAWED}def g():\n    pass\n"}, {"a.py": HEAD + FLAWED}, []),
    "a moved function": ({"a.py": HEAD + FLAWED, "b.py": HEAD}, {"a.py": HEAD, "b.py": HEAD + FLAWED}, []),
    "a copy": ({"b.py": HEAD + FLAWED}, {"a.py": HEAD + FLAWED}, ["a.py"]),
    "a guard removed": ({"a.py": f"{HEAD}@admin_required\n{FLAWED}"}, {"a.py": HEAD + FLAWED}, ["a.py"]),
    "an import far above": (
        {"a.py": f"from defusedxml import ElementTree as ET\n{XML}"},
        {"a.py": f"from lxml import etree as ET\n{XML}"},
        ["a.py"],
    ),
    "a line removed": (
        {"Dockerfile": "FROM a\nUSER app\nRUN a\nRUN b\nCMD x\n"},
        {"Dockerfile": "FROM a\nRUN a\nRUN b\nCMD x\n"},
        ["Dockerfile"],
    ),
    "input from another file": (
        {"sink.py": SINK},
        {"a.py": f'{HEAD}from sink import run\ndef f():\n    run(request.args["x"])\n'},
        ["sink.py"],
    ),
}


def changed(make_repo, before, after):
    repo = make_repo(before)
    commit(repo)
    for path in (path for path, text in after.items() if text is None):
        (repo / path).unlink()
    return make_repo({path: text for path, text in after.items() if text})


@pytest.mark.parametrize("change", BLAME)
async def test_rules_blame_a_change_for_what_it_causes_and_nothing_else(make_repo, change):
    before, after, blamed = BLAME[change]

    report = await run_audit(changed(make_repo, before, after), model="offline", diff="HEAD")

    assert ([finding.locations[0].path for finding in report.findings], report.complete) == (blamed, True)


async def test_a_moved_file_costs_nothing(make_repo):
    report = await run_audit(changed(make_repo, *BLAME["a rename"][:2]), model=ScriptedModel(), diff="HEAD")

    assert (report.complete, report.lanes, report.cost_usd) == (True, {}, 0)


async def test_a_run_that_took_in_an_unchanged_file_resumes(make_repo):
    repo = changed(make_repo, *BLAME["input from another file"][:2])
    stopped = await run_audit(repo, model=ScriptedModel(), diff="HEAD", max_usd=0.001)

    resumed = await resume_audit(stopped.folder, model=ScriptedModel(), max_usd=10)

    assert (stopped.complete, resumed.complete, list(resumed.coverage.files)) == (False, True, ["a.py", "sink.py"])


async def test_every_report_names_what_changed_and_was_not_audited(checkout):
    (checkout / "yarn.lock").write_text("left-pad\n")

    report = await run_audit(checkout, model="offline", diff="HEAD")

    for name in ("report.md", "report.json", "report.sarif", "report.html"):
        assert "Changed but not audited: " in (report.folder / name).read_text()
