"""The real code and the labels that are measured. docs/performance.md says how to lay them out in one folder."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from laneaudit.codebase.repository import Scope, Snapshot, take_snapshot

EXAMPLE = Path(__file__).parents[2] / "examples" / "shop"


class MissingError(Exception):
    """An input or a program that a measure cannot do without."""


class Repository(NamedTuple):
    label: str
    path: Path
    exclude: tuple[str, ...] = ()

    @property
    def arguments(self) -> list[str]:
        return [str(self.path), *(f"--exclude={glob}" for glob in self.exclude)]

    def snapshot(self) -> Snapshot:
        return take_snapshot(self.path, Scope(exclude=list(self.exclude)))


TRAITFORGE = Repository("TraitForge", Path("2024-07-traitforge"))
SENTIMENT = Repository("Sentiment V2", Path("2024-08-sentiment-v2"))
MITMPROXY = Repository("mitmproxy", Path("mitmproxy"))
DJANGO = Repository("Django", Path("django"))
HOME_ASSISTANT = Repository("Home Assistant", Path("homeassistant"), exclude=("translations/",))


class Inputs(NamedTuple):
    folder: Path
    toy: bool
    """The example stands in for all real code, and a measure writes its own labels into the folder."""

    def find(self, repository: Repository) -> Repository:
        if self.toy:
            return Repository("examples/shop", EXAMPLE)
        return repository._replace(path=self.matching(str(repository.path))[0])

    def repositories(self, measure: str) -> list[Path]:
        return [EXAMPLE] if self.toy else self.matching(f"{measure}/*/")

    def labelled(self, measure: str) -> list[tuple[Path, Path]]:
        """Each `NAME.json` in the measure's folder, with the checkout `NAME` beside it."""
        return [(file, file.with_suffix("")) for file in self.matching(f"{measure}/*.json")]

    def matching(self, pattern: str) -> list[Path]:
        if not (paths := sorted(self.folder.glob(pattern))):
            raise MissingError(f"nothing matches {self.folder / pattern}. docs/performance.md says what goes there.")
        return paths

    def write(self, files: Mapping[str, object]) -> None:
        """Text is written as it is, and anything else as JSON."""
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(content if isinstance(content, str) else json.dumps(content))


def require(*programs: str) -> None:
    if missing := [program for program in programs if not shutil.which(program)]:
        raise MissingError(f"{', '.join(missing)} must be on the PATH.")


def lines_of(snapshot: Snapshot) -> int:
    return sum(source.line_count for source in snapshot.in_scope)
