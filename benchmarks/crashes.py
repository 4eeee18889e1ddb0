"""Kill the command at seeded points in every stage, resume it, and compare the result with an unbroken run.

python benchmarks/crashes.py [--points 200] [--seed 0]

The audit is a deep, planned one of examples/shop, with a scripted model behind the fake API. A quarter as many points
go to each of three more cases: SIGTERM, Ctrl-C, and lanes that never stop under a tight cap and the dearest billing.
Exits 1 if a promise is broken.
"""

import argparse
import multiprocessing
import os
import random
import statistics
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
from laneaudit.testing import FakeAPI, ScriptedModel, answers, calls, forever, reports, together, verdicts

SHOP = Path(__file__).resolve().parent.parent / "examples/shop"
LATENCY_S = 0.01

# Forked from a process that has done the imports, so that a kill falls in the audit and not among them.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["__main__", "laneaudit.api", "laneaudit.lanes.models.claude", "genai_prices.data"])

PLACES = [
    (file.relative_to(SHOP).as_posix(), number)
    for file in sorted([*SHOP.rglob("*.py"), *SHOP.rglob("*.sol")])
    for number, line in enumerate(file.read_text().splitlines(), 1)
    if line.strip().startswith("return ")
]
WORDS = ["query", "owner", "token", "refund", "path", "signature", "balance", "session"]


def flaw(number):
    """Each lane has flaws of its own, close enough to those of others to give the merge and its judge work."""

    def step(prompt):
        dice = random.Random(f"{prompt.lane} {number}")
        path, line = dice.choice(PLACES[::2])
        first, second, third = dice.sample(WORDS, 3)
        return reports(path, line, title=f"Unchecked {first} and {second}", description=f"The {third} is trusted.")

    return step


def judge(prompt):
    return answers(same=[number for number, (a, b) in prompt.pairs.items() if a["at"][0] == b["at"][0]])


def finishing_model():
    exploring = together(calls("search_code", pattern="execute"), calls("write_notes", text="Queries are checked."))
    scripts = {
        "plan": [exploring, answers(lanes=[{"name": "gift cards", "focus": "Follow the money.", "paths": []}])],
        "variants*": [exploring],
        "verify": [exploring, lambda prompt: verdicts("undecided" if "catalog.py" in prompt.brief else "confirmed")],
        "merge": [judge],
    }
    return ScriptedModel(exploring, flaw(1), flaw(2), lanes=scripts)


@dataclass(frozen=True)
class Scenario:
    max_usd: float
    signal: Signals = SIGKILL
    endless: bool = False

    @property
    def exit_code(self):
        return 3 if self.endless else 0

    def api(self):
        if self.endless:
            model = ScriptedModel(flaw(1), forever(calls("search_code", pattern="return")))
            return FakeAPI(model, latency_s=LATENCY_S, bytes_per_token=1, cache_ttl_s=0, full_length=True)
        return FakeAPI(finishing_model(), latency_s=LATENCY_S)

    def audit(self, folder, name="run"):
        memory = folder / "memory.md"
        return "audit", SHOP, "--tier", "deep", "--max-usd", self.max_usd, "--memory", memory, "--out", folder / name


@dataclass
class Unbroken:
    report: Report
    requests: list
    began: float
    ended: float


@dataclass
class Trial:
    stage: str
    exit_s: float
    broken: list[str]
    bought_again: int
    unconfirmed_usd: float
    before_the_journal: bool


def run_command(environment, arguments, log):
    for name in list(os.environ):
        if name.upper().startswith(("ANTHROPIC_", "OTEL_")) or name.upper().endswith("_PROXY"):
            del os.environ[name]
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
    broken = [promise for promise, kept in promises.items() if not kept]
    return Trial(stage, exit_s, broken, len(repeated), report.unconfirmed_usd, before_the_journal=not killed)


def findings(report):
    return [finding.model_dump() for finding in (*report.findings, *report.rejected)]


def try_points(scenario, points, dice, scratch):
    def folder():
        return Path(tempfile.mkdtemp(dir=scratch))

    run_unbroken(scenario, folder())  # fills the parser's cache, so that the next run's times are typical
    unbroken = run_unbroken(scenario, folder())
    stages = ["start", *dict.fromkeys(each.role for each in unbroken.requests), "report"]
    trials = []
    while len(trials) < points:
        if trial := try_point(scenario, stages[len(trials) % len(stages)], unbroken, folder(), dice):
            trials.append(trial)
    print_trials(scenario, unbroken, trials)
    return all(not trial.broken for trial in trials)


def print_trials(scenario, unbroken, trials):
    report = unbroken.report
    print(f"\n## {scenario.signal.name}, cap ${scenario.max_usd:g}{', lanes that never stop' * scenario.endless}\n")
    print(
        f"Unbroken: {len(report.lanes)} lanes, {len(unbroken.requests)} requests, {len(report.findings)} findings, "
        f"${report.cost_usd:.2f} (simulated). Slowest exit: {max(trial.exit_s for trial in trials):.2f} s.\n"
    )
    print("| Aimed at | Kills | Promises kept | Requests bought again, mean (most) | Unconfirmed, mean (most) |")
    print("|---|---|---|---|---|")
    for stage in dict.fromkeys(trial.stage for trial in trials):
        ours = [trial for trial in trials if trial.stage == stage]
        again, lost = [trial.bought_again for trial in ours], [trial.unconfirmed_usd for trial in ours]
        print(
            f"| {stage} | {len(ours)} | {sum(not trial.broken for trial in ours)} "
            f"| {statistics.mean(again):.1f} ({max(again)}) | ${statistics.mean(lost):.2f} (${max(lost):.2f}) |"
        )
    if early := sum(trial.before_the_journal for trial in trials):
        print(f"\n{early} kills came before the journal's first entry. Those audits were started anew.")
    for number, trial in enumerate(trials):
        for promise in trial.broken:
            print(f"BROKEN at point {number} ({trial.stage}): {promise}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--points", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    dice = random.Random(options.seed)
    others = [Scenario(50, SIGTERM), Scenario(50, SIGINT), Scenario(6, endless=True)]
    with tempfile.TemporaryDirectory() as scratch:
        kept = [try_points(Scenario(max_usd=50), options.points, dice, scratch)]
        kept += [try_points(scenario, max(1, options.points // 4), dice, scratch) for scenario in others]
    sys.exit(not all(kept))


if __name__ == "__main__":
    main()
