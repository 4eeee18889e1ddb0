"""The result of an audit. `report.json` is this, and every other format is drawn from it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Self

from pydantic import Field, JsonValue, PositiveInt

from ..codebase.passages import Passages
from ..codebase.repository import Revision
from ..common.lines import Lines
from ..common.records import Record
from ..findings import Excerpt, Finding
from ..lanes.spec import Ending, Role

FORMAT_VERSION = 1


class Spending(Record):
    """Tokens and dollars. `input_tokens` counts the whole prompt, cached or not."""

    cost_usd: float = 0
    unconfirmed_usd: float = 0
    """The worst case of requests whose outcome is unknown. It counts against the cap, on top of `cost_usd`."""
    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    cache_hit_rate: float = 0


class LaneReport(Spending):
    """How one lane went, and what it cost."""

    role: Role = Role.HUNT
    model: str
    ending: Ending
    reason: str = ""
    """The limit that it reached, or why it did not complete."""
    turns: int = 0
    tool_calls: int = 0
    seconds: float = 0
    findings: int = 0
    refused_findings: int = 0
    """Its calls of `report_finding` that were sent back, as for a quote that is not in the source."""
    independent: bool | None = None
    """For a verifier: whether it was another than the hunters that it checked. None if agents gave no names."""
    summary: str = ""
    answer: JsonValue = None
    """Its last reply, for a lane with an answer type of its own."""


class Reading(Record):
    """Lines that hunters audited, all in one way, and the commit at which they did."""

    model: str
    tier: str
    prompts: str
    """A digest of what they were asked."""
    commit: str | None = None
    dirty: bool = False
    lines: dict[str, list[tuple[PositiveInt, PositiveInt]]] = Field(default_factory=dict)
    """By path, as they stand in this report's source."""

    def of(self, stretches: Iterable[Lines]) -> Self:
        lines = defaultdict(list)
        for path, start, end in sorted(stretches):
            lines[path].append((start, end))
        return self.model_copy(update={"lines": dict(lines)})

    def stretches(self) -> Iterator[Lines]:
        return (Lines(path, *ends) for path, stretches in self.lines.items() for ends in stretches)


class CarriedLines(Record):
    commit: str | None
    """At which they were read. None outside a git checkout."""
    dirty: bool = False
    lines: int


class Since(Record):
    """The earlier audit that a run went on from."""

    started_at: datetime
    commit: str | None = None


class FileCoverage(Record):
    lines: int
    lines_read: int
    lines_carried: int = 0
    functions: int = 0
    unread: list[tuple[int, int]] = Field(default_factory=list)
    unread_functions: list[str] = Field(default_factory=list)


class Coverage(Record):
    """How much of the scope lanes were really shown."""

    percent: float
    """Rounded down, so that 100 means every line."""
    lines: int
    lines_read: int
    lines_carried: int = 0
    """Those of `lines_read` that no lane was shown now, since an earlier reading of them holds."""
    carried: list[CarriedLines] = Field(default_factory=list)
    functions: int = 0
    functions_read: int = 0
    files: dict[str, FileCoverage] = Field(default_factory=dict)
    out_of_scope: dict[str, list[str]] = Field(default_factory=dict)
    """Paths that lanes could read but did not audit, by reason."""
    ignored: dict[str, list[str]] = Field(default_factory=dict)
    """Paths that no lane could see, by reason."""
    unparsed: dict[str, str] = Field(default_factory=dict)
    """Files that are readable but missing from the code index, in whole or in part, with the reason."""
    unresolved_imports: list[str] = Field(default_factory=list)
    unscanned: list[str] = Field(default_factory=list)
    """Offline, the files in scope that no rule saw. They count as unread."""
    dropped_leads: dict[str, list[str]] = Field(default_factory=dict)
    """Other analyzers' results that no lane was given, each as its rule and place, by reason."""


class OpenQuestion(Record):
    """Something that a lane could not settle from the code, for a person to follow up."""

    lane: str
    text: str


class Report(Spending):
    """What an audit found, what it read and what it cost. Look at `complete` before you trust an empty list."""

    format_version: int = FORMAT_VERSION
    complete: bool
    problems: list[str] = Field(default_factory=list)
    """Why it is incomplete, a sentence each."""
    warnings: list[str] = Field(default_factory=list)
    """What else makes it narrower than it may seem, such as changes that were not audited."""
    interrupted: bool = False
    offline: bool = False
    """The findings are rule matches that no model reviewed."""
    agent: bool = False
    """Coding agents ran the lanes. What they cost is unknown, and is not in `cost_usd`."""
    repository: str
    revision: Revision | None = None
    """None outside a git checkout."""
    diff: str | None = None
    since: Since | None = None
    recheck: bool = False
    """It only rechecked findings, and hunted for none."""
    tier: str
    max_usd: float | None
    """None if coding agents ran the lanes, since nothing capped them."""
    usd_to_finish: float | None = None
    """An estimate of what reading and verifying the rest would cost."""
    depth_not_bought: list[str] = Field(default_factory=list)
    """Further lanes on code that has had one, which the cap cut short or never started. A higher cap takes them up."""
    started_at: datetime
    seconds: float = 0
    trace_id: str = ""
    threat_map: str = ""
    """The planner's account of the attackers, assets, entry points and invariants. It is empty if none ran."""
    findings: list[Finding] = Field(default_factory=list)
    """Those in force, most severe first."""
    rejected: list[Finding] = Field(default_factory=list)
    suppressed: list[Finding] = Field(default_factory=list)
    absent: list[Finding] = Field(default_factory=list)
    """Those of earlier audits that are fixed, or unknown and not to be found, each where it was last seen."""
    fixed: list[str] = Field(default_factory=list)
    """Ids in the baseline whose code is gone and that a complete reading no longer found, and those newly absent."""
    unknown: list[str] = Field(default_factory=list)
    """Ids in the baseline, or among the absent, that were not found, by a run that may have missed them."""
    open_questions: list[OpenQuestion] = Field(default_factory=list)
    coverage: Coverage
    lanes: dict[str, LaneReport] = Field(default_factory=dict)
    stages: dict[Role, Spending] = Field(default_factory=dict)
    readings: list[Reading] = Field(default_factory=list)
    passages: Passages | None = None
    """With `readings`, what a later audit needs to tell which still hold. None in a report of release 0.1.0."""
    folder: Path | None = Field(default=None, exclude=True)
    """The run folder. It is left out of the JSON, which is often shared."""

    @property
    def prefix(self) -> str:
        """What goes ahead of a path here to give its path from the root of the git repository."""
        return self.revision.folder if self.revision else ""


class Step(Record):
    """One tool call of a lane, from the journal."""

    name: str
    arguments: JsonValue
    result: str = ""
    is_error: bool = False
    excerpts: list[Excerpt] = Field(default_factory=list)
    """The source around the findings that it reported."""


class Turn(Record):
    """One reply of a lane with the calls that it made, from the journal. Turns count from 1."""

    number: int
    text: str = ""
    steps: list[Step] = Field(default_factory=list)
