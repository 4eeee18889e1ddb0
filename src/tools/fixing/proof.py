"""The engine's own proof of a patch. It builds each command itself, and takes no model's word for a result."""

import posixpath
import secrets
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from xml.etree.ElementTree import ParseError

import anyio
from pydantic import Field

from ...codebase.repository import Snapshot
from ...codebase.repository.disk import lineage
from ...codebase.repository.kinds import Kind, kind_by_name, suffix_of
from ...common.listing import some
from ...common.records import Spec
from ...common.tasks import plain_errors
from ...findings.fix import Fix, FixState
from ..sandbox import Sandbox
from .frameworks import RESULTS, Case, Framework, Status, framework_of

OUTPUT_CHARS = 6_000


class Proving(Spec):
    """How the user wants patches proved."""

    sandbox: Sandbox = Sandbox(timeout_s=600)
    tests: list[str] = Field(default_factory=list)
    """The files and folders of the project's tests that must still pass; empty for all."""


@dataclass(frozen=True)
class _Run:
    cases: Mapping[str, Case]
    output: str
    stopped: str
    """The limit that ended it early, if one did."""

    def named(self, *statuses: Status) -> set[str]:
        return {name for name, case in self.cases.items() if case.status in statuses}


async def prove(snapshot: Snapshot, test: str, test_text: str, patched: Mapping[str, str], proving: Proving) -> Fix:
    """Whether the test fails on the code as it stands and passes once it is `patched`, and nothing else breaks."""
    unfixed, fixed = snapshot.edited({test: test_text}), snapshot.edited({**patched, test: test_text})
    if not (framework := framework_of(snapshot, test)):
        return Fix(state=FixState.UNTESTED, reason=f"No test framework that the engine can run takes {test}.")

    before = await _run(proving.sandbox, unfixed, framework, [test], test_text)
    if problem := _why_not_reproduced(before):
        return Fix(state=FixState.FAILED, reason=problem, output_before=before.output)
    reproduced = Fix(
        state=FixState.FAILED, reason="No patch was written.", reproduced=True, output_before=before.output
    )
    if not patched:
        return reproduced

    after = await _run(proving.sandbox, fixed, framework, [test], test_text)
    expected = before.named(Status.PASSED, Status.FAILED, Status.BROKEN) | after.named(Status.FAILED, Status.BROKEN)
    if unmet := expected - after.named(Status.PASSED):
        state, reason = FixState.FAILED, f"The test does not pass after the patch: {after.stopped or _names(unmet)}."
    else:
        frameworks = dict.fromkeys(filter(None, (framework_of(snapshot, path) for path in (test, *patched))))
        state, reason = await _check_other_tests(snapshot, snapshot.edited(patched), frameworks, proving)
    return reproduced.model_copy(update={"state": state, "reason": reason, "output_after": after.output})


def testing_hint(snapshot: Snapshot, path: str, proving: Proving | None) -> str:
    """Tells a lane how a test of the file at `path` will be run."""
    if not proving:
        return "No code can be run, so your patch will be untested. Write the test all the same, and check both by eye."
    if not (framework := framework_of(snapshot, path)):
        return "The engine runs pytest, go test, forge, and Jest, Vitest, Mocha or node:test from an npm script."
    return (
        f"The engine runs your test with {framework.name}, with no network, services or secrets. `run_command` shows "
        "the original code in the same sandbox. The project's other tests are run for you."
    )


def _why_not_reproduced(before: _Run) -> str:
    if before.stopped:
        return f"The test did not end before the patch. {before.stopped}."
    if before.named(Status.FAILED):
        return ""
    if before.named(Status.BROKEN) or not before.cases:
        return "Before the patch, the test ends in an error or does not run. It must fail by its own assertion."
    return "The test does not fail before the patch, so it does not show the flaw."


async def _check_other_tests(
    snapshot: Snapshot, patched: Snapshot, frameworks: Iterable[Framework], proving: Proving
) -> tuple[FixState, str]:
    kept, named = 0, list[str]()
    for framework in frameworks:
        if not (tests := _tests_of(framework, snapshot)):
            continue
        paths = chosen = [path for path in proving.tests if any(path in lineage(test) for test in tests)]
        before, after = await _run_both(proving.sandbox, snapshot, patched, framework, paths)
        if not (chosen or before.cases or before.stopped):
            # A runner does not look by itself for every name that a suite has, such as `tests.py`.
            paths = tests
            before, after = await _run_both(proving.sandbox, snapshot, patched, framework, paths)
        if before.stopped or not (passed := before.named(Status.PASSED)):
            why = before.stopped or "None passes in the sandbox"
            return (
                FixState.UNTESTED,
                f"The test passes after the patch, but the project's own tests gave no result. {why}.",
            )
        if lost := passed - after.named(Status.PASSED):
            # A flaky test, or one with a random name, does not go the same way twice.
            before, after = await _run_both(proving.sandbox, snapshot, patched, framework, paths)
            if lost := (lost - after.named(Status.PASSED)) & (lost if before.stopped else before.named(Status.PASSED)):
                first = after.cases.get(min(lost))
                why = after.stopped or (first.message[:500] if first else "") or "It was skipped, or did not run"
                return FixState.FAILED, f"Tests that passed before the patch no longer do: {_names(lost)}. {why}"
        kept += len(passed & after.named(Status.PASSED))
        named += chosen
    others = f"The project's tests that passed still pass ({kept:,})." if kept else "The project has no others."
    others += f" As asked, only these were run: {some(named)}." if named else ""
    return FixState.PROVED, f"The test fails before the patch and passes after it. {others}"


def _tests_of(framework: Framework, snapshot: Snapshot) -> list[str]:
    inside = (path for path in snapshot.sources if not framework.folder or framework.folder in lineage(path))
    return [path for path in inside if suffix_of(path) in framework.suffixes and kind_by_name(path, 0) is Kind.TEST]


async def _run_both(
    sandbox: Sandbox, snapshot: Snapshot, patched: Snapshot, framework: Framework, paths: Sequence[str]
) -> tuple[_Run, _Run]:
    with plain_errors():
        async with anyio.create_task_group() as tasks:
            before, after = (tasks.create_task(_run(sandbox, each, framework, paths)) for each in (snapshot, patched))
    return before.return_value, after.return_value


async def _run(
    sandbox: Sandbox, snapshot: Snapshot, framework: Framework, paths: Sequence[str], new_test: str = ""
) -> _Run:
    relative = [f"./{posixpath.relpath(f'/{path}', f'/{framework.folder}')}" for path in paths]
    command, divider = framework.in_folder(framework.command(relative, new_test)), secrets.token_hex(8)
    script = f"({command}) >/tmp/.log 2>&1; tail -c {OUTPUT_CHARS} /tmp/.log; echo -n {divider}; cat {RESULTS}"
    outcome = await sandbox.run(snapshot, script)
    log, _, results = outcome.output.decode(errors="replace").partition(divider)
    cases, seen = {}, Counter[str]()
    with suppress(ValueError, LookupError, TypeError, AttributeError, ParseError):
        for case in framework.cases(results.replace(f"{snapshot.root}/", "")):
            seen[case.name] += 1
            cases[case.name if seen[case.name] == 1 else f"{case.name} ({seen[case.name]})"] = case
    stopped = outcome.ending if outcome.exit_code is None else ""
    if len(log.encode()) >= OUTPUT_CHARS:
        log = "[…]\n" + log.split("\n", 1)[-1]
    output = log.replace(f"{snapshot.root}/", "").strip()
    # Some frameworks print either for people or for programs.
    if not framework.prints_results:
        listed = (f"{case.status.name} {name}\n{case.message[:1_500]}".strip() for name, case in cases.items())
        output = "\n".join([output, *listed]).strip()
    return _Run(cases, (output or stopped)[:OUTPUT_CHARS], stopped)


def _names(names: Iterable[str]) -> str:
    return some([name[:200] for name in sorted(names)])
