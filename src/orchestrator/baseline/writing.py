"""Writing a baseline, and updating one. An update accepts only what it is told to, and keeps every reason."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import tomlkit
from tomlkit.items import AoT, Table

from ...codebase.leads.repeats import with_repeats_apart
from ...codebase.repository import read_user_file
from ...common.errors import SetupError
from ...common.files import write_atomically
from ...common.listing import some
from ...findings import Finding
from ...reports.report import Report
from .accepted import Entry
from .files import BASELINE_VERSION, is_report, parse_baseline
from .matching import match

ALL = "all"

_HEADER = """\
# Findings that `laneaudit audit --baseline` suppresses. Give each a reason, and delete those that you mean to fix.
# The other fields let an audit know a finding again, and reopen it when it gets worse or its code changes.
"""
_STORED = ["id", "reason", "title", "severity", "cwe", "path", "function", "line", "quote", "fingerprint"]


@dataclass(frozen=True)
class BaselineUpdate:
    """A baseline's new text, and by id what became of the findings and entries."""

    text: str
    accepted: list[str]
    in_force: list[str]
    """Findings that are new or reopened, and were not accepted."""
    fixed: list[str]
    """Entries that are fixed, and were kept for their reasons."""
    dropped: list[str]


def write_baseline(
    report: Report,
    out: Path | str | None = None,
    *,
    accept: Collection[str] = (),
    reason: str = "",
    prune: bool = False,
) -> BaselineUpdate:
    """Write a baseline to `out`, or update the one there. Without `out`, only return it. Raises `SetupError`.

    A new baseline takes all of the report's findings, unless `accept` names some. An update takes only those that
    `accept` names, by id or as "all". Each gets `reason`. `prune` drops fixed entries even if they have a reason.
    """
    file = None if out is None else Path(out)
    if file and file.suffix.lower() == ".json":
        raise SetupError(f"A baseline is TOML. Give --out a name such as baseline.toml, not {file.name}.")
    earlier = read_user_file(file, "baseline") if file and file.exists() else ""
    if is_report(earlier):
        raise SetupError(f"{file} holds JSON, and a baseline is TOML. Give --out a name such as baseline.toml.")
    named, reason = [accept] if isinstance(accept, str) else list(accept), reason.strip()
    if earlier.strip():
        if reason and not named:
            raise SetupError(f"Say which findings the reason is for, with --accept ID or --accept {ALL}.")
        draft = _Draft(earlier, parse_baseline(earlier, file).entries)
        draft.follow(report.suppressed)
    else:
        draft = _Draft(f"{_HEADER}format_version = {BASELINE_VERSION}\n", [])
        draft.accept(report.suppressed, "")
    chosen = with_repeats_apart(_chosen(report, named, reason) if named or earlier.strip() else report.findings)
    draft.accept(chosen, reason)
    fixed = [entry for entry in draft.entries if {entry.id, entry.shared_id} & {*report.fixed}]
    dropped = [entry.id for entry in fixed if prune or not entry.reason.strip()]
    draft.drop(dropped)
    accepted, text = [finding.id for finding in chosen], draft.text()
    if file:
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(file, text)
        except OSError as error:
            raise SetupError(f"Cannot write the baseline {file}: {error.strerror}.") from None
    kept = [entry.id for entry in fixed if entry.id not in dropped]
    return BaselineUpdate(
        text, accepted, draft.uncovered([*with_repeats_apart(report.findings), *report.suppressed]), kept, dropped
    )


def _chosen(report: Report, ids: Sequence[str], reason: str) -> list[Finding]:
    known = {finding.id: finding for finding in (*report.findings, *report.suppressed)}
    wanted = {each.strip().lower() for listed in ids for each in listed.split(",")} - {""}
    if unknown := sorted(wanted - known.keys() - {ALL}):
        raise SetupError(f"That run has no finding {some(unknown)}. It has {some(list(known)) or 'none'}.")
    if ALL in wanted:
        wanted |= {finding.id for finding in report.findings}
    chosen = [finding for finding in known.values() if finding.id in wanted]
    if not reason and (bare := [finding.id for finding in chosen if not Entry.of(finding).reason]):
        raise SetupError(f"Say why you accept {some(bare)}, with --reason TEXT.")
    return chosen


class _Draft:
    """The file as its owner wrote it, comments and order included, beside the entries that it holds."""

    def __init__(self, text: str, entries: list[Entry]) -> None:
        self.entries = list(entries)
        self._document = tomlkit.parse(f"{text.rstrip()}\n")
        self._document["format_version"] = BASELINE_VERSION
        tables = self._document.get("findings")
        self._tables = tables if isinstance(tables, AoT) else tomlkit.aot()
        if tables is not self._tables:
            self._document.pop("findings", None)
            self._tables.extend(_fill(tomlkit.table(), entry) for entry in entries)

    def follow(self, suppressed: Sequence[Finding]) -> None:
        """Move entries to where their flaws now are. What was accepted stays, and is filled in where it is missing."""
        for number, position in match(self.entries, suppressed).items():
            entry, now = self.entries[position], Entry.of(suppressed[number])
            if not suppressed[number].reopened and not entry.changes(now):
                self._put(
                    position,
                    now.model_copy(update={"reason": entry.reason, "severity": entry.severity or now.severity}),
                )

    def accept(self, findings: Sequence[Finding], reason: str) -> None:
        """A finding replaces the entry that it reopened, or the one for the same flaw in the same function."""
        matches = match(self.entries, findings)
        positions = {entry.shared_id: n for n, entry in enumerate(self.entries)}
        for number, finding in sorted(enumerate(findings), key=lambda item: Entry.of(item[1]).position):
            now = Entry.of(finding)
            position = positions.pop(finding.reopened.id if finding.reopened else finding.id, None)
            if position is None and number in matches and self.entries[matches[number]].home == now.home:
                position = positions.pop(self.entries[matches[number]].shared_id, None)
            written = "" if position is None else self.entries[position].reason
            self._put(position, now.model_copy(update={"reason": reason or written or now.reason}))

    def drop(self, ids: Collection[str]) -> None:
        for position in reversed(range(len(self.entries))):
            if self.entries[position].id in ids:
                del self.entries[position], self._tables[position]

    def uncovered(self, findings: Sequence[Finding]) -> list[str]:
        accepted = {entry.id: entry for entry in self.entries}
        return [
            finding.id
            for finding in findings
            if finding.id not in accepted or accepted[finding.id].changes(Entry.of(finding))
        ]

    def text(self) -> str:
        if self._tables and "findings" not in self._document:
            self._document["findings"] = self._tables
        return self._document.as_string()

    def _put(self, position: int | None, entry: Entry) -> None:
        if position is None:
            self.entries.append(entry)
            self._tables.append(_fill(tomlkit.table(), entry))
        else:
            self.entries[position] = entry
            _fill(self._tables[position], entry)


def _fill(table: Table, entry: Entry) -> Table:
    """The reason stands even when empty, as a prompt to give one. A value that is the same keeps its spelling."""
    fields = {"reason": "", **entry.model_dump(mode="json", exclude_defaults=True)}
    for name in _STORED:
        if name not in fields:
            table.pop(name, None)
        elif table.get(name) != (value := fields[name]):
            if isinstance(value, dict):
                value = tomlkit.inline_table()
                value.update(fields[name])
            table[name] = value
    return table
