"""The code to audit and its known flaws. A case is a folder with a `scope.txt`, and its labels are kept elsewhere."""

import json
import os
import re
import shutil
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from laneaudit import take_snapshot
from laneaudit.codebase.repository import is_code

SCOPE_LINES = 10_000
INLINE_SOURCE_MAP = re.compile(rb"^//# sourceMappingURL=data:.*", re.MULTILINE)
LEAKS = shutil.ignore_patterns(".git", "discord-export")


class Label(BaseModel):
    severity: str
    text: str


LABELS = TypeAdapter(list[Label])


class Work:
    """The folder that holds one evaluation."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()

    @property
    def names(self) -> list[str]:
        return sorted(file.stem for file in (self.folder / "labels").glob("*.json"))

    def case(self, name: str) -> Path:
        return self.folder / "cases" / name

    def labels(self, name: str) -> list[Label]:
        return LABELS.validate_json((self.folder / "labels" / f"{name}.json").read_bytes())

    def file(self, *parts: str) -> Path:
        path = self.folder.joinpath(*parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def add_contest(self, name: str, checkout: Path, project: dict) -> None:
        """`project` is its entry in ScaBench, and the checkout has the contest's `scope.txt`."""
        judged = (flaw for flaw in project["vulnerabilities"] if flaw["severity"] in ("high", "medium"))
        labels = [Label(severity=flaw["severity"], text=f"{flaw['title']}\n{flaw['description']}") for flaw in judged]
        self._add(name, checkout, labels)

    def add_sherlock(self, name: str, checkout: Path, reports: Path) -> None:
        """A report's `group` is the judges' issue, such as H-1. The first report of each stands for it."""
        labels = {}
        for report in map(json.loads, reports.read_bytes().splitlines()):
            severity = "high" if report["group"].startswith("H") else "medium"
            text = f"{report['title']}\n{report['description']}"
            labels.setdefault(report["group"], Label(severity=severity, text=text))
        self._add(name, checkout, list(labels.values()))

    def add_release(self, name: str, checkout: Path, advisories: Path) -> None:
        """The scope is the first flaw's files and the code nearest to them by path. Every flaw inside it counts."""
        flaws = json.loads(advisories.read_bytes())["findings"]
        scope = _around([place["path"] for place in flaws[0]["places"]], checkout)
        labels = [
            Label(severity="high", text=f"{flaw['description']}\nAt: {json.dumps(flaw['places'])}")
            for flaw in flaws
            if flaw["places"][0]["path"] in scope
        ]
        self._add(name, checkout, labels)
        for path in scope:
            # A plain agent would spend its output on these.
            file = self.case(name) / path
            file.write_bytes(INLINE_SOURCE_MAP.sub(b"", file.read_bytes()))
        (self.case(name) / "scope.txt").write_text("".join(f"{path}\n" for path in sorted(scope)))

    def _add(self, name: str, checkout: Path, labels: list[Label]) -> None:
        shutil.copytree(checkout, self.case(name), symlinks=True, ignore=LEAKS)
        self.file("labels", f"{name}.json").write_bytes(LABELS.dump_json(labels))


def _around(paths: list[str], checkout: Path) -> set[str]:
    sizes = {source.path: source.line_count for source in take_snapshot(checkout).in_scope if is_code(source.path)}
    scope = set(paths)

    def distance(path: str) -> tuple[int, int, str]:
        return -len(Path(os.path.commonpath([path, paths[0]])).parts), path.count("/"), path

    for path in sorted(sizes, key=distance):
        if sum(sizes.get(each, 0) for each in scope) >= SCOPE_LINES:
            break
        scope.add(path)
    return scope
