import re
import subprocess

import pytest

from laneaudit.codebase.index import build_index
from laneaudit.codebase.repository import Scope, take_snapshot
from laneaudit.codebase.workspace import Workspace
from laneaudit.common.errors import ToolError
from laneaudit.common.lines import LineSet
from laneaudit.tools.context import ToolContext
from laneaudit.tools.tool import MAX_RESULT_CHARS
from laneaudit.tools.toolbelt import TOOLBELT


class Caller:
    """Calls tools as one lane does, and holds every result to the promises that all tools share."""

    def __init__(self, workspace, *, tools=TOOLBELT, scope=None, topics=()):
        self.workspace, self.topics = workspace, topics
        self.tools = {tool.name: tool for tool in tools}
        self.scope = scope or {source.path for source in workspace.snapshot.in_scope}
        self.seen, self.notes, self.findings, self.shown = LineSet(), [], [], set()

    async def __call__(self, tool, /, **arguments):
        context = ToolContext(self.workspace, "lane", self.scope, self.topics, self.seen, self.notes, self.findings)
        text = await self.tools[tool].run(arguments, context)
        assert len(text) < MAX_RESULT_CHARS
        self.shown = {(path, line) for path, start, end in context.effects.shown for line in range(start, end + 1)}
        assert {line for _, line in self.shown} <= set(self.rows(text))
        self.seen.add(context.effects.shown)
        self.notes += context.effects.notes
        self.findings += context.effects.findings
        return text

    async def error(self, tool, /, **arguments):
        with pytest.raises(ToolError) as raised:
            await self(tool, **arguments)
        return str(raised.value)

    async def pages(self, tool, /, **arguments):
        """Every page of a result, by following what each says about the rest."""
        pages = [await self(tool, **arguments)]
        while more := re.search(r"^\[.*offset=(\d+)", pages[-1], re.MULTILINE):
            pages.append(await self(tool, **arguments, offset=int(more[1])))
        return pages

    def afresh(self, **settings):
        return Caller(self.workspace, **settings)

    @staticmethod
    def rows(text):
        return {int(number): row for number, row in re.findall(r"^(\d+)[>+]?\t(.*)", text, re.MULTILINE)}


@pytest.fixture(scope="session")
def lane_on():
    def make(root, *, leads=(), diff=None, **settings):
        snapshot = take_snapshot(root, Scope(diff=diff))
        return Caller(Workspace(snapshot, build_index(snapshot), lambda: leads), **settings)

    return make


@pytest.fixture
def lane_with(make_repo, lane_on):
    """A lane on a repository of these files."""
    return lambda files, name="repo", **settings: lane_on(make_repo(files, name), **settings)


@pytest.fixture
def lane_after_change(make_repo, lane_on):
    """A lane on the difference between two states of a repository. A file that is `None` afterwards is deleted."""

    def make(before, after):
        root = make_repo(before)
        git = ["git", "-C", root, "-c", "user.name=test", "-c", "user.email=test@example.com"]
        for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
            subprocess.run([*git, *command], check=True)
        for path, text in after.items():
            (root / path).unlink() if text is None else (root / path).write_text(text)
        return lane_on(root, diff="HEAD")

    return make
