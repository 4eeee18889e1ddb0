"""Throughput with 1, 2 and 4 workers, and what faults do to an audit on three.

It starts its own PostgreSQL and Temporal, which must be installed, and its workers use the fake API.
"""

import random
import signal
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from laneaudit import Lane, run_audit_sync
from laneaudit.testing import FakeAPI, ScriptedModel, calls
from laneaudit.testing.servers import Postgres, Temporal, Worker, find_program, wait_until

from ..harness.inputs import EXAMPLE, Inputs, MissingError
from ..harness.result import Result, table, uphold
from ..harness.shop import endless_api, finishing_api

CAPACITY = 4
HEARTBEAT_TIMEOUT_S = 3


def measure(inputs: Inputs, quick: bool) -> Result:
    if not (find_program("temporal") and find_program("initdb")):
        raise MissingError("Temporal and PostgreSQL must be installed.")
    with tempfile.TemporaryDirectory() as scratch, Temporal() as temporal, Postgres() as postgres:
        servers = temporal, postgres
        return Result(table=f"{throughput(servers, scratch, quick)}\n\n{faults(servers, scratch, quick)}")


class Fleet(ExitStack):
    def __init__(self, temporal, postgres, api, scratch):
        super().__init__()
        self.temporal, self.postgres, self.api, self.workers = temporal, postgres, api, []
        self._scratch = scratch

    def top_up(self, count):
        self.workers = [worker for worker in self.workers if worker.process.poll() is None]
        while len(self.workers) < count:
            options = f"--concurrency={CAPACITY}", f"--heartbeat-timeout={HEARTBEAT_TIMEOUT_S}"
            folder = Path(tempfile.mkdtemp(dir=self._scratch))
            self.workers.append(
                self.enter_context(Worker(self.temporal, self.postgres, folder, self.api.env, *options))
            )
        for worker in self.workers:
            worker.wait_until_ready()

    def audit(self, lanes=None, **options):
        return run_audit_sync(EXAMPLE, lanes, temporal=self.temporal.address, journal=self.postgres.url, **options)


def throughput(servers, scratch, quick):
    lane_count, turns, latencies, counts = (2, 2, [0], [1]) if quick else (48, 8, [0.5, 0], [1, 2, 4])
    lanes = [Lane(name=f"lane-{number}", focus="Look.") for number in range(lane_count)]
    model = ScriptedModel(*[calls("search_code", pattern="execute")] * (turns - 1))
    options, rows = {"max_usd": 100, "verify": False, "concurrency": lane_count}, []
    for latency_s in latencies:
        with FakeAPI(model, latency_s=latency_s, own_process=True) as api, Fleet(*servers, api, scratch) as fleet:
            for count in counts:
                fleet.top_up(count)
                at_once = count * CAPACITY
                fleet.audit(lanes[:at_once], **options)  # fills each worker's parser cache
                remote = rate_of(fleet.audit, lanes, **options)
                local = rate_of(
                    run_audit_sync, EXAMPLE, lanes, client=api.client(), **options | {"concurrency": at_once}
                )
                most = f"{at_once / latency_s:g}" if latency_s else ""
                rows.append([f"{latency_s:g} s", count, f"{remote:.1f}", f"{local:.1f}", most])
    return table(["A reply takes", "Workers", "On workers", "One process, as many lanes", "The most possible"], rows)


def rate_of(audit, *arguments, **options):
    began = time.monotonic()
    report = audit(*arguments, **options)
    assert report.complete, report.problems
    return sum(lane.turns for lane in report.lanes.values()) / (time.monotonic() - began)


def kill(fleet, dice):
    victim = busy_worker(fleet, dice).process
    victim.kill()
    victim.wait()


def pause(fleet, dice):
    victim = busy_worker(fleet, dice).process
    victim.send_signal(signal.SIGSTOP)
    time.sleep(HEARTBEAT_TIMEOUT_S * dice.uniform(2, 4))
    victim.send_signal(signal.SIGCONT)


def restart(server, dice):
    server.stop()
    time.sleep(HEARTBEAT_TIMEOUT_S * dice.uniform(0, 2))
    server.start()


def busy_worker(fleet, dice):
    busy = [worker for worker in fleet.workers if len(worker.logged("lane_taken")) > len(worker.logged("lane_left"))]
    return dice.choice(busy or fleet.workers)


FAULTS = {
    "SIGKILL of a worker": kill,
    "A worker paused": pause,
    "Temporal killed and restarted": lambda fleet, dice: restart(fleet.temporal, dice),
    "PostgreSQL restarted": lambda fleet, dice: restart(fleet.postgres, dice),
}


def findings(report):
    """Which duplicate's check a verdict's reason came from depends on when lanes end, in a local run too."""
    return [(each.id, each.title, each.locations, each.lanes, each.verdict) for each in report.findings]


def try_fault(fleet, fault, local, dice, *, endless, **options):
    """How many requests were bought again, and the dollars left unconfirmed."""
    api, earlier = fleet.api, len(fleet.api.requests)
    due = earlier + dice.randint(1, sum(lane.turns for lane in local.lanes.values()) * 2 // 3)
    with ThreadPoolExecutor() as threads:
        audit = threads.submit(fleet.audit, **options)
        wait_until(lambda: len(api.requests) >= due or audit.done(), 120)
        fault(fleet, dice)
    report, requests = audit.result(), api.requests[earlier:]
    again = Counter(each.lane for each in requests) - Counter({name: lane.turns for name, lane in report.lanes.items()})
    bill_usd = round(sum(each.cost_usd for each in requests), 9)
    promises = {
        "the cap held": bill_usd <= round(report.cost_usd + report.unconfirmed_usd, 9) <= report.max_usd,
        "no request was malformed": all(each.status == 200 for each in requests),
        "a lost worker cost a lane one request at most": again <= fleet.postgres.losses(),
        "the findings are those of a local run": endless or (report.complete and findings(report) == findings(local)),
    }
    uphold(promises, "On workers")
    return again.total(), report.unconfirmed_usd


def faults(servers, scratch, quick):
    if quick:
        workers, points, names = 1, 1, ["PostgreSQL restarted"]
        scenes = [(finishing_api(0.1), False, {"lanes": ["injection"]})]
    else:
        workers, points, names = 3, 5, list(FAULTS)
        scenes = [(finishing_api(0.1), False, {"tier": "deep"}), (endless_api(0.1), True, {"max_usd": 6})]
    dice, trials = random.Random(0), {name: [] for name in names}
    for api, endless, options in scenes:
        with api, Fleet(*servers, api, scratch) as fleet:
            local = run_audit_sync(EXAMPLE, client=api.client(), **options)
            for name in names * points:
                fleet.top_up(workers)
                trials[name].append(try_fault(fleet, FAULTS[name], local, dice, endless=endless, **options))
    rows = (
        [name, len(its), max(again for again, _ in its), f"${max(usd for _, usd in its):.2f}"]
        for name, its in trials.items()
    )
    return table(["Fault", "Audits", "Requests bought again, most", "Unconfirmed, most"], rows)
