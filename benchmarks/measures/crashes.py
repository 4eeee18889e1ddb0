"""Kill the command at seeded points in every stage, resume it, and compare the result with an unbroken run.

The audit is a deep, planned one of examples/shop, with a scripted model behind the fake API. A quarter as many points
go to each of three more cases: SIGTERM, Ctrl-C, and lanes that never stop under a tight cap and the dearest billing.
"""

import multiprocessing
import os
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from signal import SIGINT, SIGKILL, SIGTERM, Signals

from laneaudit import Report, SetupError, load_report
from laneaudit.cli import main as command

from ..harness.inputs import EXAMPLE, Inputs
from ..harness.result import Result, table, uphold
from ..harness.shop import endless_api, finishing_api

LATENCY_S = 0.01

# Forked from a process that has done the imports, so that a kill falls in the audit and not among them.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload([__name__, "laneaudit.api", "laneaudit.lanes.models.claude", "genai_prices.data"])


@dataclass(frozen=True)
class Scenario:
    max_usd: float
    signal: Signals = SIGKILL
    endless: bool = False

    @property
    def exit_code(self):
        return 3 if self.endless else 0

    def api(self):
        return (endless_api if self.endless else finishing_api)(LATENCY_S)

    def audit(self, folder, name="run"):
        memory = folder / "memory.md"
        return "audit", EXAMPLE, "--tier", "deep", "--max-usd", self.max_usd, "--memory", memory, "--out", folder / name


@dataclass
class Unbroken:
    report: Report
    requests: list
    began: float
    ended: float


@dataclass
class Trial:
    exit_s: float
    bought_again: int
    before_the_journal: bool


def measure(inputs: Inputs, quick: bool) -> Result:
    cases = {
        "SIGKILL": (Scenario(50), 200),
        "SIGTERM": (Scenario(50, SIGTERM), 50),
        "First Ctrl-C": (Scenario(50, SIGINT), 50),
        "SIGKILL, with lanes that never stop": (Scenario(6, endless=True), 50),
    }
    dice, rows = random.Random(0), []
    for name, (scenario, points) in ({"SIGKILL": (Scenario(5), 1)} if quick else cases).items():
        with tempfile.TemporaryDirectory() as scratch:
            trials = try_points(scenario, points, dice, scratch, only="hunt" if quick else None)
        early = sum(trial.before_the_journal for trial in trials)
        again, slowest_s = max(trial.bought_again for trial in trials), max(trial.exit_s for trial in trials)
        rows.append([name, points, again, f"{slowest_s:.2f} s", early])
    headings = ["Signal", "Points, all sound", "Requests bought again, most", "Slowest exit", "Before the journal"]
    return Result(table=table(headings, rows))


def run_command(environment, arguments, log):
    os.environ.update(environment)
    with log.open("a") as sys.stdout:
        sys.stderr = sys.stdout
        sys.exit(command([str(argument) for argument in arguments]))


def start(api, folder, arguments):
    environment = api.env | {"ANTHROPIC_CONFIG_DIR": str(folder), "XDG_CACHE_HOME": str(folder.parent / "cache")}
    process = PROCESSES.Process(target=run_command, args=(environment, arguments, folder / "log"))
    process.start()
    return process


def run_unbroken(scenario, folder):
    with scenario.api() as api:
        process = start(api, folder, scenario.audit(folder))
        began = time.monotonic()
        process.join()
        assert process.exitcode == scenario.exit_code, (folder / "log").read_text()
        return Unbroken(load_report(folder / "run/report.json"), api.requests, began, time.monotonic())


def run_and_kill(api, scenario, folder, stage, unbroken, dice):
    """The seconds from the signal to the exit, or None if the process ended by itself."""
    requests, due, seen = unbroken.requests, threading.Event(), Counter()
    match stage:
        case "start":
            role, count, window_s = None, 0, requests[0].started - unbroken.began
            due.set()
        case "report":
            role, count, window_s = requests[-1].role, 1, unbroken.ended - requests[-1].started
        case _:
            role, count, window_s = stage, dice.randint(1, sum(each.role == stage for each in requests)), 3 * LATENCY_S

    def watch(prompt):
        seen[prompt.role] += 1
        if (prompt.role, seen[prompt.role]) == (role, count):
            due.set()

    api.faults = watch
    process = start(api, folder, scenario.audit(folder))
    while process.is_alive() and not due.wait(0.01):
        pass
    time.sleep(dice.uniform(0, window_s))
    signalled = time.monotonic()
    if process.is_alive():
        with suppress(ProcessLookupError):
            os.kill(process.pid, scenario.signal)
    process.join()
    return time.monotonic() - signalled if process.exitcode in (-scenario.signal, 130) else None


def try_point(scenario, stage, unbroken, folder, dice):
    out = folder / "run"
    with scenario.api() as api:
        if (exit_s := run_and_kill(api, scenario, folder, stage, unbroken, dice)) is None:
            return None
        try:
            killed, arguments = load_report(out), ("resume", out)
        except SetupError:
            killed, arguments, out = None, scenario.audit(folder, "again"), folder / "again"
        before = api.requests
        process = start(api, folder, arguments)
        process.join()
    report = load_report(out / "report.json")
    answered = {(each.lane, each.turn - 1) for each in before}
    repeated = [key for key, count in Counter((each.lane, each.turn) for each in api.requests).items() if count > 1]
    promises = {
        "the cap held": api.bill_usd <= round(report.cost_usd + report.unconfirmed_usd, 9) <= scenario.max_usd,
        "no request was malformed": all(each.status == 200 for each in api.requests),
        "no stored reply was bought again": answered.isdisjoint(repeated),
        "nothing was spent before the journal began": killed or not before,
        "Ctrl-C lost no request": scenario.signal is not SIGINT or not (repeated or report.unconfirmed_usd),
        "the exit code is the same": process.exitcode == scenario.exit_code,
        "the killed run was not called complete": not (killed and killed.complete and len(api.requests) > len(before)),
        "the findings are the same": scenario.endless or findings(report) == findings(unbroken.report),
        "the memory is the same": scenario.endless or (folder / "memory.md").read_text() == "Done.\n",
    }
    uphold(promises, f"After {scenario.signal.name} at the stage {stage}")
    return Trial(exit_s, len(repeated), before_the_journal=not killed)


def findings(report):
    return [finding.model_dump() for finding in (*report.findings, *report.rejected)]


def try_points(scenario, points, dice, scratch, only):
    def folder():
        return Path(tempfile.mkdtemp(dir=scratch))

    if not only:
        run_unbroken(scenario, folder())  # fills the parser's cache, so that the next run's times are typical
    unbroken = run_unbroken(scenario, folder())
    stages = [only] if only else ["start", *dict.fromkeys(each.role for each in unbroken.requests), "report"]
    trials = []
    while len(trials) < points:
        if trial := try_point(scenario, stages[len(trials) % len(stages)], unbroken, folder(), dice):
            trials.append(trial)
    return trials
