"""What the stages share in briefing a lane: its name, and findings put as data."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import count
from typing import TypeVar

from pydantic_core import to_json

from ...findings import Finding, Origin
from ...lanes.spec import Role
from ..journal import RunState

Item = TypeVar("Item")

MAX_FIELD_CHARS = 3_000
TOLD_CHARS = 40_000
MOST_ELSEWHERE = 100

_STORY = frozenset({"description", "attack_path", "impact"})


def fresh_names(state: RunState, stem: str) -> Iterator[str]:
    taken = state.lanes.keys() | {assignment.name for assignment in state.plan}
    return (name for number in count(1) if (name := f"{stem}-{number}") not in taken)


def batches(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def origins(finding: Finding) -> list[Origin]:
    return [member.origin for member in (finding, *finding.duplicates) if member.origin]


def as_data(finding: Finding, fields: Set[str] = _STORY, most_chars: int = MAX_FIELD_CHARS) -> str:
    """One line of JSON, so that nothing in a finding's text can pass for the next line of a brief."""
    said = finding.model_dump(mode="json", include={"title", "severity", "cwe", *fields})
    facts: dict[str, object] = {name: _cut(value, most_chars) for name, value in said.items() if value}
    return to_json(facts | {"at": _places(finding)}, ensure_ascii=True).decode()


def _cut(text: str, most_chars: int) -> str:
    return text if len(text) <= most_chars else f"{text[:most_chars]}..."


def told(here: Sequence[Finding], found: Sequence[Finding], more: Mapping[str, Iterable[str]] = {}) -> str:
    """What a hunter need not report again. It may follow a call anywhere, so the titles of the rest fill any room."""
    listed = {finding.origin for finding in here}
    elsewhere = [finding for finding in found if finding.origin not in listed][:MOST_ELSEWHERE]
    sections = {
        "Reported": (_in_short(finding, finding.description) for finding in here),
        **more,
        "Reported in other code": map(_in_short, elsewhere),
    }
    filled = ((title, rows) for title, each in sections.items() if (rows := "\n".join(each)))
    return "\n\n".join(f"{title}:\n{rows}" for title, rows in filled)[:TOLD_CHARS]


def _in_short(finding: Finding, *more: str) -> str:
    at = finding.locations[0]
    return to_json(
        [f"{at.path}:{at.start_line}", *(_cut(text, 200) for text in (finding.title, *more))], ensure_ascii=True
    ).decode()


def _places(finding: Finding) -> list[str]:
    return [f"{place.path}:{place.start_line}-{place.end_line}" for place in finding.locations]


def room_for_hunters(state: RunState) -> int | None:
    """How many more hunters the operator's policy allows."""
    if state.settings.max_lanes is None:
        return None
    assignments = [*state.plan, *(lane.assignment for lane in state.lanes.values())]
    return max(0, state.settings.max_lanes - len({each.name for each in assignments if each.role is Role.HUNT}))
