"""Drawing the report from a run's state, whether it finished, stopped or was killed."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import reduce
from pathlib import Path
from typing import Any

from ...codebase.leads.repeats import with_repeats_joined
from ...codebase.passages import Passages
from ...codebase.secrets import Redactor
from ...common.listing import some
from ...findings import Finding, Life, Verdict
from ...lanes.models.pricing import Usage, usd
from ...lanes.spec import Ending, Role
from ...lanes.state import LaneState
from ...reports.report import Coverage, LaneReport, OpenQuestion, Report, Spending
from ..baseline import Baseline, Entry
from ..journal import RunState
from ..plan.dealing import cost_to_finish
from ..stages.fix import closed_lanes, with_fixes
from ..stages.hunt import never_dealt
from ..stages.lives import Lives, with_lives
from ..stages.map import threat_map
from ..stages.outcome import merged_findings
from .credentials import credential_finding
from .readings import is_spare, readings_of

_HOW_LANES_FELL_SHORT = {
    Ending.OUT_OF_MONEY: "ran out of money",
    Ending.REFUSED: "refused",
    Ending.FAILED: "failed",
    Ending.INTERRUPTED: "did not end",
}


def build_report(state: RunState, folder: Path | None = None) -> Report:
    settings, audited = state.settings, state.audit_settings
    lives, redactor = lives_of(state), Redactor(state.reported)
    merged = _with_unique_ids(sorted(with_fixes(lives.present, state), key=lambda each: each.severity.rank), redactor)
    standing, suppressed, absent = (settings.baseline or Baseline()).apply(merged)
    findings = [finding for finding in standing if finding.verdict is not Verdict.REJECTED]
    unverified = (
        sum(finding.verdict is Verdict.UNVERIFIED for finding in findings)
        if settings.verify and not settings.rechecking
        else 0
    )
    lanes = {name: _lane_report(lane, state) for name, lane in state.lanes.items()}
    shown = (lines for lane in state.of_role(Role.HUNT) for lines in lane.read)
    coverage = state.manifest.coverage(state.read, state.carried.readings, shown)
    spared = _spared_by_min_coverage(state, lanes)
    excused = {*spared, *closed_lanes(state)}
    problems = _problems(state, {name: lanes[name] for name in lanes if name not in excused}, coverage, unverified)
    warnings = list(state.manifest.warnings)
    if spared:
        warnings.append(f"The {settings.min_coverage:g}% asked for was read. The money ran out in {some(spared, 3)}.")

    # Given lanes and rules look for only some flaws, so their silence about one says nothing.
    thorough = not problems and not spared and settings.planned and not audited.offline
    fixed = [entry.shared_id for entry in absent if thorough and _is_fixed(entry, coverage)]
    news = [finding for finding in lives.absent if finding.id not in state.carried.long_fixed]
    fixed = list(dict.fromkeys([*fixed, *(redactor.id_of(finding) for finding in news if finding.life is Life.FIXED)]))
    missed = [entry.shared_id for entry in absent]
    missed += [redactor.id_of(finding) for finding in lives.absent if finding.life is Life.UNKNOWN]
    roles = dict.fromkeys(lane.role for lane in lanes.values())
    report = Report(
        complete=not problems,
        problems=problems,
        warnings=warnings,
        interrupted=bool(state.halted and state.halted.by_user and not state.finished),
        offline=audited.offline,
        repository=settings.repo.name,
        revision=state.revision,
        diff=settings.scope.diff,
        since=state.carried.since,
        recheck=settings.rechecking,
        tier=settings.tier,
        agent=audited.agent,
        max_usd=None if audited.agent and settings.agent else settings.max_usd,
        usd_to_finish=_usd_to_finish(state, unverified) if problems and not settings.agent else None,
        depth_not_bought=_depth_not_bought(state),
        started_at=datetime.fromtimestamp(state.started_at, UTC),
        seconds=state.seconds,
        trace_id=state.trace_id,
        threat_map=mapped.summary if (mapped := threat_map(state)) else "",
        findings=with_repeats_joined(findings),
        rejected=[finding for finding in standing if finding.verdict is Verdict.REJECTED],
        suppressed=suppressed,
        fixed=fixed,
        unknown=[name for name in dict.fromkeys(missed) if name not in fixed],
        absent=lives.absent,
        open_questions=_open_questions(state),
        coverage=coverage,
        readings=readings_of(state),
        passages=_without(state.manifest.passages, redactor.paths),
        folder=folder,
        lanes=lanes,
        stages={role: Spending(**_spending(state, (n for n in lanes if lanes[n].role is role))) for role in roles},
        **_spending(state, lanes),
    )
    return redactor(report)


def _without(passages: Passages | None, paths: set[str]) -> Passages | None:
    return passages and {path: its for path, its in passages.items() if path not in paths}


def lives_of(state: RunState) -> Lives:
    return with_lives([*merged_findings(state), *map(credential_finding, state.manifest.credential_files)], state)


def _is_fixed(entry: Entry, coverage: Coverage) -> bool:
    """Its code is gone, and either its function went with it or what took its place was read."""
    file = coverage.files.get(entry.path)
    return entry.gone and (not file.unread if file else not entry.anchored)


def _spared_by_min_coverage(state: RunState, lanes: dict[str, LaneReport]) -> list[str]:
    """Whoever asks for less than all expects the money to run out. That is no fault once as much has been read.

    Unless no hunter finished: code was then shown, but none was audited.
    """
    partial = state.settings.planned and state.settings.min_coverage < 100
    audited = any(lane.role is Role.HUNT and lane.ending.complete for lane in lanes.values())
    if not (partial and audited and state.has_read_enough):
        return []
    broke = (name for name, lane in lanes.items() if lane.ending is Ending.OUT_OF_MONEY)
    return [name for name in broke if lanes[name].role in (Role.PLAN, Role.HUNT)]


def _problems(state: RunState, lanes: dict[str, LaneReport], coverage: Coverage, unverified: int) -> list[str]:
    """Every reason why the audit is not complete. It is complete exactly when there is none."""
    problems = []
    if not state.finished:
        problems.append(state.halted.reason if state.halted else "The audit did not run to its end.")
    fell_short = defaultdict(list)
    for name, lane in lanes.items():
        # After a halt, its one message speaks for every lane that it stopped.
        explained = not state.finished and (lane.ending is Ending.INTERRUPTED or lane.reason == problems[0])
        if not lane.ending.complete and not explained and not is_spare(state.lanes[name], state):
            fell_short[lane.ending, lane.reason].append(name)
    for (ending, reason), names in fell_short.items():
        problems.append(f"The lane{'s' * (len(names) > 1)} {some(names, 3)} {_HOW_LANES_FELL_SHORT[ending]}. {reason}")
    if unverified:
        problems.append(f"{unverified} {'finding was' if unverified == 1 else 'findings were'} not verified.")
    if coverage.lines and not (coverage.lines_read or coverage.unscanned or state.settings.rechecking):
        problems.append("No lane was shown any of the scope.")
    elif state.settings.planned and not state.has_read_enough:
        problems.append(f"{coverage.percent:g}% of the scope was read, short of {state.settings.min_coverage:g}%.")
    return problems


def _open_questions(state: RunState) -> list[OpenQuestion]:
    askers = {text: lane.assignment.name for lane in state.of_role(Role.HUNT) for text in lane.open_questions}
    return [OpenQuestion(lane=lane, text=text) for text, lane in askers.items()]


def _lane_report(lane: LaneState, state: RunState) -> LaneReport:
    name, ended = lane.assignment.name, lane.ended
    settings = state.settings_of[name]
    return LaneReport(
        role=lane.assignment.role,
        model=settings.stand_in or lane.fallback or settings.model_of(lane.assignment),
        ending=ended.ending if ended else Ending.INTERRUPTED,
        reason=ended.reason if ended else "The audit was stopped.",
        turns=lane.turns,
        tool_calls=lane.tool_calls,
        seconds=lane.seconds,
        findings=len(lane.findings),
        refused_findings=lane.refused_findings,
        independent=_is_independent(lane, state),
        summary=lane.summary,
        answer=ended.answer if ended and name in state.settings.own_answers else None,
        **_spending(state, [name]),
    )


def _is_independent(lane: LaneState, state: RunState) -> bool | None:
    assignment = lane.assignment
    if assignment.role is not Role.VERIFY:
        return None
    if not state.settings_of[assignment.name].agent:
        return True
    own = state.agents[assignment.name]
    hunters = {name for group in assignment.subjects for origin in group for name in state.agents[origin.lane]}
    if any(own & hunters):
        return False
    return True if own and all(own | hunters) else None


def _spending(state: RunState, lanes: Iterable[str]) -> dict[str, Any]:
    names = list(lanes)
    accounts = [state.balances.accounts[name] for name in names]
    usage = reduce(Usage.plus, (account.usage for account in accounts), Usage())
    # A hold that is still open belongs to a request that a crash cut off.
    held = sum(state.balances.holds.get(name, 0) for name in names)
    return {
        "cost_usd": usd(sum(account.cost for account in accounts)),
        "unconfirmed_usd": usd(held + sum(account.unconfirmed for account in accounts)),
        "input_tokens": usage.prompt,
        "cache_read_tokens": usage.cache_read,
        "cache_write_tokens": usage.cache_write,
        "output_tokens": usage.output,
        "cache_hit_rate": usage.cache_read / usage.prompt if usage.prompt else 0,
    }


def _depth_not_bought(state: RunState) -> list[str]:
    cut_short = [name for name, lane in state.lanes.items() if is_spare(lane, state)]
    return cut_short + never_dealt(state) if state.finished else []


def _usd_to_finish(state: RunState, unverified: int) -> float:
    lanes = (*state.of_role(Role.PLAN), *state.of_role(Role.HUNT))
    unfinished = [lane for lane in lanes if lane.can_go_on and not is_spare(lane, state)]
    return round(usd(cost_to_finish(state, unfinished, unverified)), 2)


def _with_unique_ids(findings: list[Finding], redactor: Redactor) -> list[Finding]:
    """An id names code and a kind of flaw, so two flaws can share one. The newer, or the later, gets a suffix."""

    def seniority(finding: Finding) -> tuple[bool, int, str, str]:
        return finding.life is Life.NEW, finding.locations[0].start_line, finding.title, finding.description

    seen, renamed = Counter[str](), {}
    names = {id(finding): redactor.id_of(finding) for finding in findings}
    taken = set(names.values())
    for finding in sorted(findings, key=seniority):
        seen[name := names[id(finding)]] += 1
        if seen[name] > 1:
            # A carried finding keeps the suffix that an earlier audit gave it.
            while f"{name}-{seen[name]}" in taken:
                seen[name] += 1
            renamed[id(finding)] = finding.model_copy(update={"id": f"{finding.id}-{seen[name]}"})
    return [renamed.get(id(finding), finding) for finding in findings]
