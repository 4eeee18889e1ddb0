"""The sentences and figures that every format shares, so that no two can tell a different story."""

import textwrap
from collections import Counter
from collections.abc import Callable, Iterator, Sequence, Sized
from typing import TYPE_CHECKING, NamedTuple

from ..codebase.repository import UNCHANGED, Revision
from ..common import listing
from ..findings import Finding, Life, Location, Severity, Verdict
from ..findings.fix import Fix, FixState, Recheck
from ..lanes.spec import Ending, Role
from .escapes import one_line
from .report import Coverage, Report, Step

if TYPE_CHECKING:
    from .plan import Plan

OFFLINE = "Offline run: these are rule matches that no model reviewed."
DIRTY = "with uncommitted changes"
NO_COMMIT = "None recorded"
AGENT = "Coding agents ran the lanes. laneaudit spent nothing, and could neither count nor cap what they cost."
AGENTS_AUDITED = "Coding agents ran the audit. The cost is only that of the lanes that a model ran later."
TRACE_HOLES = "trace.jsonl lacks some turns, as after a kill, so their times and tokens are missing here."


class Gap(NamedTuple):
    """Things that the audit left out or saw only in part, all for one reason."""

    noun: str
    standing: str
    names: Sequence[str]
    reason: str = ""

    @property
    def heading(self) -> str:
        return f"{count(len(self.names), self.noun)} {self.standing}{f' ({self.reason})' if self.reason else ''}"

    @property
    def serious(self) -> bool:
        """It limits the audit of code that is in scope."""
        return not self.reason


def status(report: Report) -> str:
    what = "Recheck" if report.recheck else "Audit"
    if report.complete:
        return f"{what} complete"
    return f"{what} incomplete (interrupted)" if report.interrupted else f"{what} incomplete"


def reading(report: Report) -> str:
    coverage = report.coverage
    if report.recheck:
        return f"looked again at {count(len(report.lanes), 'finding')}, and for no new flaw"
    changed = f" changed since {one_line(report.diff)}" if report.diff else ""
    if not coverage.lines:
        return f"no code in scope{changed}"
    files = f" in {count(len(coverage.files), 'file')}" if coverage.files else ""
    now, earlier = coverage.lines_read - coverage.lines_carried, coverage.lines_carried
    carried = f" ({now:,} now, {earlier:,} carried)" if earlier else ""
    return f"read {coverage.percent:g}% of {count(coverage.lines, 'line')}{files}{changed}{carried}"


def headline(report: Report) -> str:
    return f"{status(report)}: {reading(report)}"


def revision(audited: Revision) -> str:
    """Such as "3f2a9c1d07be (main), with uncommitted changes"."""
    branch = f" ({one_line(audited.branch)})" if audited.branch else ""
    return audited.commit[:12] + branch + f", {DIRTY}" * audited.dirty


def cautions(report: Report) -> list[str]:
    """What a reader must know before trusting the list of findings."""
    lines = [OFFLINE] if report.offline else list(_about_agents(report)) if report.agent else []
    if unscanned := report.coverage.unscanned:
        lines.append(f"No rule scanned {count(len(unscanned), 'file')} in scope: {some(unscanned, 3)}.")
    if carried := report.coverage.carried:
        commits = [
            f"{each.lines:,} at {each.commit[:12] if each.commit else 'no commit'}" + f" {DIRTY}" * each.dirty
            for each in carried
        ]
        lines.append(f"Carried lines are unchanged since they were read: {some(commits, 3)}.")
    cap = report.max_usd or 0
    unspent = cap - report.cost_usd - report.unconfirmed_usd
    cut_short = any(lane.ending is Ending.OUT_OF_MONEY for lane in report.lanes.values())
    if unspent >= 0.01 and cut_short and not report.complete:
        lines.append(
            f"{dollars(unspent)} of the {dollars(cap)} cap is unspent, because a request is sent only if "
            "its worst case fits, beside any money that is kept for verifying."
        )
    if report.usd_to_finish and not report.complete:
        lines.append(f"Finishing would cost about {dollars(report.usd_to_finish)}.")
    if names := report.depth_not_bought:
        lines.append(f"The cap did not buy {count(len(names), 'further lane')} for depth: {some(names, 3, one_line)}.")
    return [*map(one_line, (*report.problems, *report.warnings)), *lines]


def _about_agents(report: Report) -> Iterator[str]:
    yield AGENT if report.max_usd is None else AGENTS_AUDITED
    verifiers = {name: lane for name, lane in report.lanes.items() if lane.role is Role.VERIFY and lane.turns}
    if same := [name for name, lane in verifiers.items() if lane.independent is False]:
        yield f"Not independent: the agent of {some(same, 5)} also reported findings that it verified."
    if any(lane.independent is None for lane in verifiers.values()):
        yield "The agents gave no names, so it is not known whether each verifier was independent of the hunter."


def tally(report: Report) -> str:
    """Such as "3 findings (1 high, 2 low); 1 rejected". It never calls an incomplete audit clean."""
    severities = Counter(finding.severity for finding in report.findings)
    if severities:
        each = ", ".join(f"{severities[severity]:,} {severity}" for severity in Severity if severity in severities)
        found = f"{count(len(report.findings), 'finding')} ({each})"
    else:
        found = "No findings" if report.complete else "Nothing found so far, which is not a clean result"

    def living(life: Life) -> list[Finding]:
        return [finding for finding in report.findings if finding.life is life]

    others: dict[str, Sized] = {
        "of them new": living(Life.NEW),
        "still there": living(Life.STILL_THERE),
        "reopened" if report.since else "of them reopened": [
            finding for finding in report.findings if finding.reopened or finding.life is Life.REOPENED
        ],
        "rejected": report.rejected,
        "suppressed": report.suppressed,
        "fixed" if report.since else "fixed since the baseline": report.fixed,
        "unknown" if report.since else "in the baseline with unknown status": [*report.unknown, *living(Life.UNKNOWN)],
    }
    return "; ".join([found, *(f"{len(items):,} {label}" for label, items in others.items() if items)])


def life(finding: Finding) -> str:
    return (finding.life or "").replace("_", " ")


def absent(report: Report) -> Iterator[tuple[str, list[Finding]]]:
    """Under their headings, the earlier findings that this run is the first to give as fixed, and the unknown ones."""
    for heading, ids in (("Fixed", report.fixed), ("Unknown: not found, and not shown to be fixed", report.unknown)):
        if findings := [finding for finding in report.absent if finding.id in ids]:
            yield heading, findings


def bill(report: Report) -> str:
    if report.max_usd is None:
        spent = "Cost unknown and not capped"
    else:
        spent = (
            "No cost"
            if report.offline and not report.input_tokens
            else f"{dollars(report.cost_usd)} of {dollars(report.max_usd)}"
        )
    if report.unconfirmed_usd:
        spent += f" (and up to {dollars(report.unconfirmed_usd)} unconfirmed)"
    return f"{spent}, {count(len(report.lanes), 'lane')}, {duration(report.seconds)}"


def gaps(report: Report) -> Iterator[Gap]:
    coverage = report.coverage
    unread = [
        f"{path} ({file.lines - file.lines_read:,} of {count(file.lines, 'line')})"
        for path, file in sorted(coverage.files.items(), key=lambda item: item[1].lines_read - item[1].lines)
        if file.lines_read < file.lines
    ]
    yield from _serious("file", "with unread lines", unread)
    yield from other_gaps(report)


def other_gaps(report: Report) -> Iterator[Gap]:
    """All but the unread lines, for a format that lists those in full."""
    limited = [f"{name} ({lane.reason})" for name, lane in report.lanes.items() if lane.ending is Ending.WRAPPED_UP]
    yield from _serious("lane", "wrapped up at a limit", limited)
    yield from exclusions(report.coverage)
    for reason, results in report.coverage.dropped_leads.items():
        yield Gap("analyzer result", "left out", results, one_line(reason))


def all_read(report: Report) -> str:
    """Stands in for an empty list of unread files."""
    whole = report.coverage.lines and report.coverage.lines_read == report.coverage.lines
    return f"Every line in scope was {'scanned' if report.offline else 'read'}." if whole else ""


def exclusions(scope: "Coverage | Plan") -> Iterator[Gap]:
    """The gaps that are known before any lane runs."""
    yield from _serious("file", "not parsed whole", [f"{path} ({reason})" for path, reason in scope.unparsed.items()])
    yield from _serious("import", "not resolved", scope.unresolved_imports)
    for what, groups in (("out of scope", scope.out_of_scope), ("ignored", scope.ignored)):
        for reason, paths in groups.items():
            # The headline says that this is a diff, and naming its unchanged files would seem to blame them.
            if reason != UNCHANGED:
                yield Gap("path", what, paths, one_line(reason))


def _serious(noun: str, what: str, names: Sequence[str]) -> list[Gap]:
    return [Gap(noun, what, names)] if names else []


def details(finding: Finding) -> list[tuple[str, str]]:
    """The labelled paragraphs that follow a finding's description."""
    paragraphs = [
        ("Attack path", finding.attack_path),
        ("Impact", finding.impact),
        ("Fix", finding.recommendation),
        (finding.verdict.capitalize(), finding.verdict_reason),
        *(_about(finding.fix) if finding.fix else ()),
        ("Condition", finding.condition),
        ("Severity", _regrading(finding)),
        ("Known", f"The repository's documentation admits it, at {place(finding.known)}." if finding.known else ""),
        ("Merged", _merged(finding)),
        (life(finding).capitalize() or "Rechecked", finding.life_reason),
        ("Suppressed", finding.suppression or ""),
        ("Upheld by the verifier" if finding.suppression else "Reopened", _lapse(finding)),
    ]
    return [(label, text) for label, text in paragraphs if text.strip()]


def _regrading(finding: Finding) -> str:
    if finding.reported_severity in (None, finding.severity):
        return ""
    return f"The verifier rates it {finding.severity}; the hunter said {finding.reported_severity}."


def _merged(finding: Finding) -> str:
    """Each report that says anything else than this one, a line each. A verdict stands only where it is its own."""

    def line(report: Finding) -> str:
        verdict = [] if report.verdict is Verdict.UNVERIFIED else [report.verdict]
        return f"{one_line(report.title)} ({', '.join([*map(place, report.locations[:1]), report.severity, *verdict])})"

    return "\n".join(each for each in dict.fromkeys(map(line, finding.duplicates)) if each != line(finding))


def _lapse(finding: Finding) -> str:
    if not (lapsed := finding.reopened):
        return ""
    return f"The baseline accepted it{f' ({lapsed.reason})' if lapsed.reason else ''}. {lapsed.why}"


def _about(fix: Fix) -> Iterator[tuple[str, str]]:
    if fix.reproduced:
        yield "Reproduced", f"The test {fix.test} fails on the code as it stands."
    yield f"Patch {fix.state}", " ".join(filter(None, [fix.reason, fix.summary, fix.file and f"It is in {fix.file}."]))
    if fix.recheck is not Recheck.OPEN and fix.state is not FixState.FAILED:
        yield "Recheck", f"{fix.recheck.capitalize()}. {fix.recheck_reason}" if fix.recheck else "It did not complete."


def listings(finding: Finding) -> list[tuple[str, str, str]]:
    """The patch and its test's output, each with its label and its language."""
    if not (fix := finding.fix):
        return []
    texts = [
        ("The patch", fix.patch, "diff"),
        ("The test before the patch", fix.output_before, ""),
        ("The test after the patch", fix.output_after, ""),
    ]
    return [(label, text.rstrip(), language) for label, text, language in texts if text]


def place(location: Location) -> str:
    end = f"-{location.end_line}" if location.end_line > location.start_line else ""
    return f"{one_line(location.path)}:{location.start_line}{end}"


def quoted(location: Location) -> str:
    """The source at `location`, without the indentation that its lines share."""
    return textwrap.dedent(location.quote or "").rstrip()


def arguments(step: Step) -> str:
    """A tool call's arguments, one a line."""
    named = step.arguments if isinstance(step.arguments, dict) else {"input": step.arguments}
    return "\n".join(f"{name}: {value}" for name, value in named.items())


def some(names: Sequence[str], most: int, show: Callable[[str], str] = one_line) -> str:
    return listing.some(names, most, show)


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}... ({count(len(text) - most, 'more character')})"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def dollars(amount: float) -> str:
    return exact_dollars(amount) if 0 < amount < 0.1 else f"${amount:,.2f}"


def exact_dollars(amount: float) -> str:
    """For a column of figures, where a single turn must not round to nothing."""
    return f"${amount:,.4f}"


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 60:
        return f"{seconds:.1f} s"
    return "{} min {} s".format(*divmod(round(seconds), 60))
