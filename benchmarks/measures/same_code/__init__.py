"""The simulated bill for eight focuses to see the same real code, with our tools and with plain ones."""

from functools import partial

from laneaudit import Lane
from laneaudit.codebase.workspace import open_workspace
from laneaudit.common.lines import Lines
from laneaudit.orchestrator.config.request import parse_request
from laneaudit.orchestrator.source import prepare
from laneaudit.testing import FakeAPI, ScriptedModel
from laneaudit.tools.toolbelt import opening

from ...contenders import OURS, TUNED_RUNNER
from ...harness.inputs import MITMPROXY, SENTIMENT, TRAITFORGE, Inputs, Repository, lines_of
from ...harness.job import Job
from ...harness.result import Panel, Result, table
from ...harness.trial import Trial, attempt
from .itinerary import itineraries
from .plain_tools import Files
from .readers import script, whole_file, window, with_our_tools, with_plain_tools

PEER = "Peer"
LATENCY_S = 0.02


def measure(inputs: Inputs, quick: bool) -> Result:
    cases = [(inputs.find(each), each is not MITMPROXY) for each in (TRAITFORGE, SENTIMENT, MITMPROXY)[quick:]]
    rows, bars = [], {}
    for repository, contest in cases:
        label = f"{repository.label}, {lines_of(repository.snapshot()):,} lines"
        trials = compare(repository, contest, quick)
        ratios = {reader: trial.bill_usd / trials[OURS.label].bill_usd for reader, trial in trials.items()}
        rows += [
            [
                label * (reader == OURS.label),
                reader,
                len(trial.replies),
                f"{trial.fresh_tokens:,}",
                f"${trial.bill_usd:.2f}",
                f"{ratios[reader]:.1f}x",
            ]
            for reader, trial in trials.items()
        ]
        bars[f"laneaudit, {repository.label}"] = trials[OURS.label].bill_usd
        bars[f"Caching peer, {repository.label}"] = trials[PEER].bill_usd
    return Result(
        table=table(["Code", "Reader", "Turns", "Uncached tokens", "Bill", "Times ours"], rows, words=2),
        panel=Panel(title="Simulated bill for 8 focuses to see the same code", bars=bars, unit="${:.2f}"),
    )


def compare(repository: Repository, contest: bool, quick: bool) -> dict[str, Trial]:
    workspace = open_workspace(repository.path)
    snapshot, routes = workspace.snapshot, itineraries(workspace, contest=contest)
    focuses = {name: f"Look for flaws of {name}." for name in routes}
    files = Files({source.path: source.lines for source in snapshot.in_scope})
    plain = partial(Job, focuses, [files.list_files, files.search, files.read_file], head_start_s=0 if quick else 0.5)

    def follow(contender, job, turns_of):
        model = ScriptedModel(lanes={name: script(turns_of(route), route, snapshot) for name, route in routes.items()})
        return attempt(contender, job, FakeAPI(model, latency_s=LATENCY_S))

    scope = [Lines(path, 1, len(lines)) for path, lines in files.lines.items() if lines]
    ours = Job(focuses, repo=repository.path, max_usd=10)
    trials = {
        OURS.label: follow(OURS, ours, partial(with_our_tools, opening=_our_opening(ours))),
        PEER: follow(TUNED_RUNNER, plain(), partial(with_plain_tools, reach=window)),
    }
    if contest:
        primed = plain(shared=opening(workspace, scope, files.lines.keys()))
        turns_of = partial(with_plain_tools, reach=window, opening=scope)
        trials["Peer, with the scope in its system prompt"] = follow(TUNED_RUNNER, primed, turns_of)
    else:
        turns_of = partial(with_plain_tools, reach=whole_file(snapshot))
        trials["Peer, reading whole files"] = follow(TUNED_RUNNER, plain(), turns_of)
    return trials


def _our_opening(job: Job) -> list[Lines]:
    """The source that laneaudit puts in a lane's first message, which is none when the scope is large."""
    lanes = [Lane(name=name, focus=focus) for name, focus in job.lanes.items()]
    request = parse_request(job.repo, lanes, {"max_usd": job.max_usd})
    _, started = prepare(request)
    return started.plan[0].source
