"""What the code is chooses the lanes, and what they find decides whether it is read again."""

import pytest

from laneaudit import plan_audit, run_audit
from laneaudit.testing import ScriptedModel, answers, reports

SQL = reports("orders.py", 5, title="SQL injection in find", cwe="CWE-89")
SHELL = reports("images.py", 5, title="Shell injection in resize", cwe="CWE-78")
MATHS = "pub fn fee(amount: u64) -> u64 {\n    amount / 100\n}\n"


def crate(*dependencies):
    manifest = "[package]\nname = 'p'\n[dependencies]\n" + "".join(f"{name} = '1'\n" for name in dependencies)
    return {"p/Cargo.toml": manifest, "p/src/lib.rs": MATHS}


@pytest.mark.parametrize(
    ("files", "wanted", "unwanted"),
    [
        ({"Vault.sol": "contract V { function f() public {} }\n"}, {"contract-logic", "reentrancy"}, {"injection"}),
        ({"pool.move": "module a::pool { public fun f() {} }\n"}, {"contract-logic", "move"}, {"reentrancy"}),
        (crate("anchor-lang"), {"contract-logic", "solana", "arithmetic"}, {"injection", "reentrancy"}),
        (crate("cosmwasm-std"), {"contract-logic", "cosmwasm"}, {"injection", "solana"}),
        (crate("solana-program", "tokio"), {"injection"}, {"solana", "contract-logic"}),
    ],
)
async def test_the_kind_of_code_chooses_the_lanes(make_repo, files, wanted, unwanted):
    plan = await plan_audit(make_repo(files), include=[path for path in files if not path.endswith(".toml")])

    presets = {preset for lane in plan.lanes for preset in lane.name.split("+")}
    assert (wanted - presets, unwanted & presets) == (set(), set())


@pytest.mark.parametrize(
    ("script", "rounds"),
    [
        ({}, 0),
        ({"blind": [SQL]}, 1),
        ({"blind": [SQL], "round-*": [SQL]}, 1),
        ({"blind": [SQL], "round-*": [SHELL]}, 2),
    ],
    ids=["nothing found", "nothing more", "only a repeat", "one more flaw"],
)
async def test_rounds_go_on_until_one_adds_nothing(service, script, rounds):
    report = await run_audit(service, model=ScriptedModel(lanes=script))

    assert (report.complete, sum(name.startswith("round-") for name in report.lanes)) == (True, rounds)


async def test_a_round_is_told_what_is_found_tested_and_open(service):
    ending = answers(summary="I traced the ids.", open_questions=["Who calls resize?"])
    model = ScriptedModel(lanes={"blind": [SQL, ending]})

    await run_audit(service, model=model)

    [prompt] = model.requests_of("round-1")
    assert all(text in prompt.brief for text in ("SQL injection in find", "I traced the ids.", "Who calls resize?"))


async def test_lanes_see_the_sections_that_state_intent_with_those_under_them_and_no_other(make_repo):
    readme = "# Shop\n## Invariants\n### Stock\nIt is at least 0.\n## Install\nRun make.\n## Use\nAdmins are trusted.\n"
    model = ScriptedModel()

    await run_audit(make_repo({"README.md": readme, "app.py": "pass\n"}), ["injection"], model=model)

    shown = [text in model.requests[0].opening for text in ("It is at least 0.", "Admins are trusted.", "Run make.")]
    assert shown == [True, True, False]
