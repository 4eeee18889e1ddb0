from collections import Counter

import pytest

from laneaudit import Role, SetupError, plan_audit, resume_audit, run_audit
from laneaudit.lanes.presets import PRESETS
from laneaudit.testing import ScriptedModel, answers, calls, refuses, reports

VAULT = "contract Vault {\n    function take() external {\n        payable(msg.sender).transfer(1);\n    }\n}\n"


def module(name, functions=300):
    return "".join(
        f"def {name}_{n}(first, second):\n    return first * {n} + len(str(second))\n\n" for n in range(functions)
    )


@pytest.fixture
def large(make_repo):
    """About 400,000 characters in six packages, one of which has a flaw that a rule can see."""
    files = {f"{package}/m{n}.py": module(f"{package}{n}") for package in "abcdef" for n in range(3)}
    files["e/run.py"] = "import os\nfrom flask import request\n\n\ndef run():\n    os.system(request.args['c'])\n"
    return make_repo(files)


async def test_each_part_gets_the_presets_that_fit_it(make_repo):
    repo = make_repo({"Vault.sol": VAULT, "app.py": module("f", 3), "tests/test_app.py": "pass\n"})

    plan = await plan_audit(repo)

    paths = {name: lane.paths for lane in plan.lanes for name in lane.name.split("/")[-1].split("+")}
    assert (paths["reentrancy"], paths["injection"]) == (["Vault.sol"], ["app.py"])
    assert "memory-safety" not in paths
    assert plan.percent_covered == 100
    assert 0 < plan.likely_usd < plan.max_usd < plan.worst_usd
    assert any("tests" in path for paths in plan.out_of_scope.values() for path in paths)


async def test_the_riskiest_code_comes_first_and_a_small_cap_says_what_it_buys(large):
    plan = await plan_audit(large, tier="quick", max_usd=0.4)

    assert "e/run.py" in plan.lanes[0].paths
    assert 0 < plan.percent_covered < 100
    assert plan.usd_for_all > plan.max_usd >= plan.likely_usd


async def test_the_reading_order_has_each_line_once_and_starts_with_the_first_lane(large):
    plan = await plan_audit(large, tier="quick", max_usd=0.4)

    lines = [(each.path, line) for each in plan.reading_order for line in range(each.start_line, each.end_line + 1)]
    assert len(lines) == len(set(lines)) == plan.lines
    assert {each.path for each in plan.reading_order if each.part == 1} == set(plan.lanes[0].paths)
    assert (await plan_audit(large, tier="quick", max_usd=plan.usd_for_all)).percent_covered == 100


async def test_a_part_follows_calls_across_folders(make_repo):
    files = {f"{folder}/m.py": module(folder, 800) for folder in "abcd"}
    files["a/m.py"] += "from d.m import d_1\n\n\ndef entry():\n    return d_1(1, 2)\n"

    plan = await plan_audit(make_repo(files), tier="quick", max_usd=20)

    assert plan.lanes[0].paths == ["a/m.py", "d/m.py"]


async def test_a_planned_audit_shows_every_line_even_to_lanes_that_call_no_tool(make_repo):
    repo = make_repo({"huge.py": module("f", 4_000), "Vault.sol": VAULT, "empty.py": ""})
    model = ScriptedModel()

    report = await run_audit(repo, model=model)

    assert (report.complete, report.coverage.percent, report.coverage.functions_read) == (True, 100, 4_001)
    openings = Counter(prompt.opening for prompt in model.requests if prompt.role is Role.HUNT)
    assert max(map(len, openings)) < 160_000
    assert min(openings.values()) > 1


async def test_sweeps_read_what_the_first_lanes_left_and_more_money_finishes_the_rest(large):
    model = ScriptedModel()

    first = await run_audit(large, model=model, tier="quick", max_usd=0.3)
    last = await resume_audit(first.folder, model=model, max_usd=5)

    assert not first.complete
    assert 0 < first.coverage.percent < 100
    assert first.usd_to_finish > 0
    assert any("of the scope was read" in problem for problem in first.problems)
    assert (last.complete, last.coverage.percent) == (True, 100)
    assert any(name.startswith("sweep") for name in last.lanes)


async def test_a_lower_minimum_coverage_accepts_a_partial_reading(large):
    report = await run_audit(large, model=ScriptedModel(), tier="quick", max_usd=0.3, min_coverage=5)

    assert report.complete
    assert 5 <= report.coverage.percent < 100


async def test_code_that_was_refused_is_unread_and_not_sent_again(service):
    report = await run_audit(service, model=ScriptedModel(refuses()), tier="quick")

    assert (report.complete, report.coverage.percent) == (False, 0)
    assert not any(name.startswith("sweep") for name in report.lanes)


async def test_the_planner_adds_narrow_lanes_and_one_lane_stays_blind_to_its_map(service, tmp_path):
    (tmp_path / "notes.md").write_text("Admins are trusted.")
    proposed = [
        {"name": "Order lookup", "focus": "Is the id checked?", "paths": ["orders.py"]},
        {"name": "\x1b[2J", "focus": "Anything else?", "paths": ["no/such/**"]},
    ]
    model = ScriptedModel(lanes={"planner": [answers(summary="Customers attack orders.", lanes=proposed)]})

    report = await run_audit(service, model=model, context=tmp_path / "notes.md")

    assert {"narrow-1-order-lookup", "narrow-2-2j"} < set(report.lanes)
    hunters = [prompt for prompt in model.requests if prompt.role is Role.HUNT]
    assert [prompt.lane for prompt in hunters if "Customers attack orders." not in prompt.brief] == ["blind"]
    assert all("Admins are trusted." in prompt.body["system"][0]["text"] for prompt in model.requests)


async def test_hunters_wait_for_the_blind_lane_and_are_told_what_it_reported(service):
    proposed = [{"name": name, "focus": "Is it checked?", "paths": [f"{name}.py"]} for name in ("orders", "images")]
    slow = [calls("list_modules")] * 5 + [reports("orders.py", 5, title="Order id joined into SQL")]
    model = ScriptedModel(lanes={"planner": [answers(summary="A shop.", lanes=proposed)], "blind": slow})

    await run_audit(service, model=model)

    briefs = {each.lane: each.brief for each in model.requests if each.role is Role.HUNT}
    assert [lane for lane, brief in briefs.items() if "Order id joined into SQL" not in brief] == ["blind"]
    assert [lane for lane, brief in briefs.items() if "Reported in other code" in brief] == ["narrow-2-images"]
    assert len(briefs) > 4


async def test_given_lanes_run_as_given_with_no_planner_or_sweep(large):
    report = await run_audit(large, ["injection"], model=ScriptedModel(calls("read_file", path="e/run.py")))

    assert (list(report.lanes), report.complete, report.coverage.lines_read) == (["injection"], True, 6)
    assert report.coverage.files["a/m0.py"].unread_functions[:1] == ["a0_0"]


async def test_deep_hunts_variants_until_a_round_finds_nothing_new(service):
    second = reports("images.py", 5, title="Shell injection", description="A name reaches the shell.")
    model = ScriptedModel(lanes={"blind": [reports("orders.py", 5)], "variants-*": [second]})

    report = await run_audit(service, model=model, tier="deep")

    assert [name for name in report.lanes if name.startswith("variants")] == ["variants-1", "variants-2"]
    assert [finding.verdict for finding in report.findings] == ["confirmed"] * 2


async def test_files_rank_by_what_they_expose_and_no_noisy_file_takes_the_lead(make_repo):
    files = {
        "app/orders.py": "@app.post('/orders')\ndef order():\n    return eval(request.args['q'])\n",
        "app/SessionStore.php": "<?php function checkPassword($a) { return $a; }\n",
        "conf/users.ini": "".join(f"password = hunter{n}\n" for n in range(100)),
        "app/maths.py": module("f", 2),
        "scripts/release.py": "import os, sys\n\n\ndef run():\n    os.system(sys.argv[1])\n",
        "package.json": "{}\n",
    }

    plan = await plan_audit(make_repo(files))

    assert plan.lanes[0].paths == list(files)


async def test_contracts_come_before_their_interfaces_and_deploy_scripts_get_one_lane(make_repo):
    files = {"src/IVault.sol": "interface IVault {\n    function take() external;\n}\n", "src/Vault.sol": VAULT}

    plan = await plan_audit(make_repo(files | {"deploy/up.js": "function up() {}\n"}), tier="quick")

    assert plan.lanes[0].paths == ["src/Vault.sol", "src/IVault.sol"]
    assert [lane.name for lane in plan.lanes if lane.paths == ["deploy/up.js"]] == ["part-2/all"]


@pytest.mark.parametrize(
    ("path", "text", "preset", "named"),
    [
        ("Vault.sol", VAULT, "signatures", False),
        ("Vault.sol", VAULT.replace("take", "permit"), "signatures", True),
        ("lib.rs", "fn first(a: &[u8]) -> u8 { a[0] }\n", "memory-safety", False),
        ("lib.rs", "fn first(a: *const u8) -> u8 { unsafe { *a } }\n", "memory-safety", True),
    ],
)
async def test_a_preset_that_nothing_calls_for_names_no_lane_and_is_never_dropped(make_repo, path, text, preset, named):
    model = ScriptedModel()

    report = await run_audit(make_repo({path: text}), model=model, tier="quick")

    assert any(preset in name for name in report.lanes) == named
    assert any(PRESETS[preset].focus in prompt.brief for prompt in model.requests)


async def test_the_planner_gets_the_whole_map_when_the_cap_buys_only_one_part(large):
    model = ScriptedModel()

    report = await run_audit(large, model=model, max_usd=0.4)

    assert "Your scope is 19 files" in model.requests_of("planner")[0].opening
    assert 0 < report.coverage.percent < 100


async def test_a_scope_of_nothing_but_embedded_data_is_refused(make_repo):
    with pytest.raises(SetupError, match="only lines of over"):
        await plan_audit(make_repo({"app.py": f"LOGO = '{'QUJD' * 50_000}'\n"}))


async def test_a_line_of_embedded_data_floods_no_context_and_is_listed(make_repo):
    repo = make_repo({"app.py": f"import os\nLOGO = '{'QUJD' * 500_000}'\nos.system(input())\n"})
    model = ScriptedModel()

    report = await run_audit(repo, model=model, tier="quick")

    assert all(len(prompt.opening) < 1_000 and "os.system" in prompt.opening for prompt in model.requests)
    assert (report.complete, report.coverage.lines) == (True, 2)
    assert report.coverage.out_of_scope == {"a line of over 100,000 characters": ["app.py:2"]}
