"""The real code that is measured. docs/performance.md has the commands that put it in one folder."""

from pathlib import Path
from typing import NamedTuple

from laneaudit.codebase.repository import Scope, Snapshot, take_snapshot

EXAMPLE = Path(__file__).parents[2] / "examples" / "shop"


class Repository(NamedTuple):
    label: str
    path: Path
    exclude: tuple[str, ...] = ()

    @property
    def arguments(self) -> list[str]:
        return [str(self.path), *(f"--exclude={glob}" for glob in self.exclude)]

    def snapshot(self) -> Snapshot:
        return take_snapshot(self.path, Scope(exclude=list(self.exclude)))


class Repositories(NamedTuple):
    contest: Repository
    larger_contest: Repository
    medium: Repository
    usual: Repository
    large: Repository

    @classmethod
    def under(cls, folder: Path) -> "Repositories":
        return cls(
            Repository("TraitForge", folder / "2024-07-traitforge"),
            Repository("Sentiment V2", folder / "2024-08-sentiment-v2"),
            Repository("mitmproxy", folder / "mitmproxy"),
            Repository("Django", folder / "django"),
            Repository("Home Assistant", folder / "homeassistant", exclude=("translations/",)),
        )

    @classmethod
    def example(cls) -> "Repositories":
        return cls(*[Repository("examples/shop", EXAMPLE)] * len(cls._fields))


def lines_of(snapshot: Snapshot) -> int:
    return sum(source.line_count for source in snapshot.in_scope)
