"""The `submit_fix` tool. Each call carries the whole patch, so nothing has to last from one call to the next."""

from typing import Annotated

import anyio
from pydantic import Field

from ...common.errors import ToolError
from ...common.records import Record
from ...findings.fix import Attempt, Edit, Fix, FixState
from ..context import ToolContext
from ..sandbox.command import quoted
from ..tool import Tool, tool
from .edits import check_syntax, checked_edits, checked_test, new_texts
from .patch import make_patch, replacements_of
from .proof import Proving, prove

MOST_RUNS = 12
"""Of the sandbox, for one proof: the test twice, and the project's tests up to four times, with time to queue."""


class TestFile(Record):
    path: str
    content: Annotated[str, Field(min_length=1, max_length=100_000)]


def submit_fix(proving: Proving | None) -> Tool:
    """Without `proving` no code is run, and a patch that applies and parses is untested."""

    @tool(timeout_s=60 + MOST_RUNS * (proving.sandbox.timeout_s if proving else 0), access="write", keeps="fixes")
    async def submit_fix(
        context: ToolContext, edits: Annotated[list[Edit], Field(max_length=50)], test: TestFile | None = None
    ) -> str:
        """Submit a patch and its regression test, for the engine to prove on a throwaway copy. Each edit replaces the
        text `old`, which must stand exactly once in the file, with `new`; an empty `old` makes a new file. `edits` is
        the whole patch each time, against the original code. Leave it empty to try the test alone. `test` is one new
        file; leave it out to keep the last one. Returns whether the fix is proved, and the test's output.
        """
        snapshot = context.workspace.snapshot
        tested = [checked_test(snapshot, test.path, test.content)] if test else _last_test(context)
        edits = checked_edits(snapshot, edits)
        patched, tests = new_texts(snapshot, edits), new_texts(snapshot, tested)
        if not (tests or patched):
            raise ToolError("That changes nothing. Give `edits`, a `test`, or both.")
        if not tests.keys().isdisjoint(patched):
            raise ToolError("A patch that edits its own test proves nothing.")
        patch = await anyio.to_thread.run_sync(make_patch, snapshot, patched | tests, context.secrets)
        await anyio.to_thread.run_sync(check_syntax, snapshot, patched | tests)

        path = next(iter(tests), None)
        if proving and path:
            fix = await prove(snapshot, path, tests[path], patched, proving)
        elif not patched:
            fix = Fix(state=FixState.FAILED, reason="No patch was written.")
        else:
            why = "it has no test" if proving else "running its test needs --allow-commands"
            fix = Fix(state=FixState.UNTESTED, reason=f"The patch applies and parses, but {why}.")
        context.effects.attempts.append(
            Attempt(
                fix=fix.model_copy(update={"patch": patch.text, "test": path}),
                content=patch.content,
                edits=[*edits, *tested],
                replacements=replacements_of(snapshot, patched),
            )
        )
        return _verdict(fix)

    return submit_fix


def _last_test(context: ToolContext) -> list[Edit]:
    return [edit for attempt in context.attempts[-1:] for edit in attempt.edits if edit.path == attempt.fix.test]


def _verdict(fix: Fix) -> str:
    headline = (
        "Reproduced, but not fixed" if fix.reproduced and fix.state is FixState.FAILED else fix.state.capitalize()
    )
    parts = {
        f"{headline}:": fix.reason,
        "The test before the patch:": fix.output_before,
        "The test after the patch:": fix.output_after,
    }
    return "\n".join(f"{label}\n{quoted(text.encode())}" for label, text in parts.items() if text)
