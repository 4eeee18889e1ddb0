"""Only the engine's own runs make a patch proved."""

import shutil
from pathlib import Path

import pytest

from laneaudit import Sandbox, SetupError

pytestmark = pytest.mark.usefixtures("sandboxed")


async def test_a_patch_is_proved_and_the_repository_is_left_alone(fixing):
    await fixing.audit()
    before = {file: file.read_bytes() for file in fixing.root.rglob("*") if file.is_file()}

    fix = await fixing.fix(fixing.submits(), fixing.submits(fixing.EDIT, test=None), allow_commands=True)

    assert (fix.state, fix.reproduced, fix.test) == ("proved", True, "tests/test_parent.py")
    assert ("1 failed" in fix.output_before, "1 passed" in fix.output_after, "(2)" in fix.reason) == (True,) * 3
    assert str(fixing.root) not in fix.output_before
    assert fixing.results[0].text.startswith("Reproduced, but not fixed")
    assert {file: file.read_bytes() for file in fixing.root.rglob("*") if file.is_file()} == before
    assert fixing.apply().startswith(b"# Proved")
    assert (fixing.root / fix.test).read_text() == fixing.TEST


@pytest.mark.parametrize(
    "test",
    [
        "from names import is_inside\n\ndef test():\n    assert is_inside\n",
        "def test():\n    from names import is_inside\n",
        "import names\n\ndef test():\n    assert names.is_safe('a')\n",
        "import pytest\n\ndef test():\n    pytest.skip()\n",
    ],
    ids=["import error", "import error in the test", "passes already", "skips"],
)
async def test_a_test_that_does_not_fail_by_its_assertion_shows_nothing_and_rejects_nothing(fixing, test):
    await fixing.audit()
    helper = {"path": "names.py", "old": "def shout", "new": "is_inside = True\n\n\ndef shout"}

    fix = await fixing.fix(fixing.submits(helper, test=test), allow_commands=True)

    assert (fix.state, fix.reproduced, fixing.report.findings[0].verdict) == ("failed", False, "confirmed")
    assert fixing.report.findings[0].replacements == []


@pytest.mark.parametrize(
    ("edits", "why"),
    [
        ([("names.py", "upper", "title")], "does not pass after"),
        ([("names.py", "return not", "import pytest; pytest.skip(); return not")], "does not pass after"),
        ([("names.py", "'/')", "'/') and '.' not in name")], "test_plain"),
        ([("names.py", "'/')", "('/', '..'))"), ("pytest.ini", "", "[pytest]\naddopts = -k 'not shout'\n")], "shout"),
    ],
    ids=["no cure", "skips its test", "breaks another", "drops another"],
)
async def test_a_patch_that_cures_nothing_or_costs_a_test_fails(fixing, edits, why):
    await fixing.audit()
    step = fixing.submits(*({"path": path, "old": old, "new": new} for path, old, new in edits))

    fix = await fixing.fix(step, allow_commands=True)

    assert (fix.state, fix.reproduced) == ("failed", True)
    assert why in fix.reason


async def test_a_suite_that_gives_no_result_leaves_the_patch_untested_until_tests_are_chosen(fixing):
    files = {"names.py": "def is_safe(name):\n    return not name.startswith('/')\n"}
    files |= {"tests/test_a.py": "import os\nos._exit(1)\n", "tests/unit/test_b.py": "def test():\n    pass\n"}
    await fixing.audit(files)

    whole = await fixing.fix(fixing.submits(fixing.EDIT), allow_commands=True)
    part = await fixing.fix(fixing.submits(fixing.EDIT), allow_commands=True, tests=["tests/unit/"])

    assert (whole.state, whole.reproduced, part.state) == ("untested", True, "proved")
    assert "only these were run: tests/unit" in part.reason


async def test_a_suite_that_its_runner_does_not_find_by_itself_is_run(fixing):
    flawed = "def is_safe(name):\n    return not name.startswith('/')\n"
    await fixing.audit({"names.py": flawed, "tests.py": "import unittest\n\ndef test_a():\n    pass\n"})

    fix = await fixing.fix(fixing.submits(fixing.EDIT), allow_commands=True)

    assert (fix.state, "(1)" in fix.reason) == ("proved", True)


async def test_a_missing_toolchain_is_named_before_any_request(fixing):
    files = {"a.js": "eval(x)\n", "a.test.js": "it()\n", "package.json": '{"scripts": {"test": "mocha"}}'}
    audited = await fixing.audit(files, ("a.js", 1), allow=["run_command"])

    assert "tests need mocha" in audited.warnings[0]
    with pytest.raises(SetupError, match="needs mocha"):
        await fixing.fix(allow_commands=True)
    assert fixing.model.requests == []


def npm(script, start=""):
    def test(name, condition):
        head = f"{start}const assert = require('assert'); const ok = require('../a.js');"
        return f"{head}\nit('{name}', () => {{ assert.ok({condition}); }});\n"

    files = {"a.js": "module.exports = (n) => n < 9;\n", "package.json": f'{{"scripts": {{"test": "{script}"}}}}'}
    files["test/a.test.js"] = test("takes one", "ok(1)")
    return files, "test/b.test.js", test("refuses less", "!ok(-1)"), test("is absent", "ok.absent()")


GO_TEST = 'package a\n\nimport "testing"\n\nfunc TestLess(t *testing.T) {\n\tif %s {\n\t\tt.Fatal("taken")\n\t}\n}\n'
SOL_TEST = 'import "../src/a.sol";\ncontract T { function testLess() public { require(!%s, "taken"); } }\n'
SOL_MISUSES = [
    "contract T { function testFailLess() public {} }\n",
    "interface Vm { function readFile(string calldata) external; }\n"
    "contract T { function testLess() public {\n"
    'Vm(address(uint160(uint(keccak256("hevm cheat code"))))).readFile("a"); } }\n',
]
SOLC = """#!/usr/bin/env node
const solc = require("%s/lib/node_modules/solc");
if (process.argv.includes("--version")) console.log(`solc\\nVersion: ${solc.version()}`);
else process.stdout.write(solc.compile(require("fs").readFileSync(0, "utf8")));
"""
PROJECTS = {
    "node": npm("node --test test/", "const { it } = require('node:test'); "),
    "mocha": npm("eslint . && mocha --reporter dot test/*.test.js"),
    "jest": npm("NODE_ENV=test jest"),
    "vitest": npm("vitest run --globals"),
    "go": (
        {"a.go": "package a\n\nfunc ok(n int) bool { return n < 9 }\n", "go.mod": "module a\n\ngo 1.21\n"},
        "less_test.go",
        GO_TEST % "ok(-1)",
        GO_TEST % "absent(-1)",
    ),
    "forge": (
        {
            "src/a.sol": "function ok(int n) pure returns (bool) { return n < 9; }\n",
            "foundry.toml": '[profile.default]\nsolc = "tools/solc"\n',
            "test/A.t.sol": 'import "../src/a.sol";\ncontract A { function testOne() public { require(ok(1)); } }\n',
        },
        "test/T.t.sol",
        SOL_TEST % "ok(-1)",
        SOL_TEST % "absent(-1)",
    ),
}


@pytest.mark.parametrize("runner", PROJECTS)
async def test_each_framework_proves_a_patch_and_tells_an_error_from_an_assertion(fixing, runner):
    if not (program := shutil.which(runner)):
        pytest.skip(f"the test runner {runner} is not installed")
    files, path, test, broken = PROJECTS[runner]
    source, prefix = next(iter(files)), Path(program).parent.parent
    await fixing.audit(files | {"tools/solc": SOLC % prefix}, (source, 1))
    edit = {"path": source, "old": "n < 9", "new": "n >= 0 && n < 9"}
    sandbox = Sandbox(timeout_s=600, toolchains=[] if runner in ("node", "go") else [prefix])

    misuses = [broken, *(SOL_MISUSES if runner == "forge" else ())]
    steps = [fixing.submits(edit, test=each, path=path) for each in (*misuses, test)]
    fix = await fixing.fix(*steps, allow_commands=True, sandbox=sandbox)

    assert ["must fail by its own assertion" in each.text for each in fixing.results] == [True] * len(misuses) + [False]
    assert fix.state == "proved", fixing.results[-1].text
    assert runner == "go" or "(1)" in fix.reason
    assert fix.output_before != fix.output_after
