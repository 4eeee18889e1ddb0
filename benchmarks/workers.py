"""Measure throughput with 1, 2 and 4 workers, and what faults do to an audit on three.

python benchmarks/workers.py [--points 5] [--seed 0]

It starts its own PostgreSQL and Temporal, which must be installed, and its workers use the fake API.
Exits 1 if a promise is broken.
"""

import argparse
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from crashes import SHOP, finishing_model, flaw

from laneaudit import Lane, run_audit_sync
from laneaudit.testing import FakeAPI, ScriptedModel, calls, forever

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests/orchestrator/temporal"))
from servers import Postgres, Temporal, Worker, wait_until

LANES, TURNS, CAPACITY = 48, 8, 4
HEARTBEAT_TIMEOUT_S = 3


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
        return run_audit_sync(SHOP, lanes, temporal=self.temporal.address, journal=self.postgres.url, **options)


def measure_throughput(servers, scratch):
    lanes = [Lane(name=f"lane-{number}", focus="Look.") for number in range(LANES)]
    model = ScriptedModel(*[calls("search_code", pattern="execute")] * (TURNS - 1))
    options = {"max_usd": 100, "verify": False, "concurrency": LANES}
    print(f"{LANES} lanes of {TURNS} turns, {CAPACITY} lanes a worker. Turns a second:\n")
    print("| A reply takes | Workers | On workers | One process, as many lanes at once | The most possible |")
    print("|---|---|---|---|---|")
    for latency_s in (0.5, 0):
        with FakeAPI(model, latency_s=latency_s, own_process=True) as api, Fleet(*servers, api, scratch) as fleet:
            for count in (1, 2, 4):
                fleet.top_up(count)
                fleet.audit(lanes[: count * CAPACITY], **options)  # fills each worker's parser cache
                remote = rate_of(fleet.audit, lanes, **options)
                local = rate_of(
                    run_audit_sync, SHOP, lanes, client=api.client(), **options | {"concurrency": count * CAPACITY}
                )
                most = f"{count * CAPACITY / latency_s:g}" if latency_s else ""
                print(f"| {latency_s:g} s | {count} | {remote:.1f} | {local:.1f} | {most} |", flush=True)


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
    """The promises that were broken, how many requests were bought again, and the dollars left unconfirmed."""
    fleet.top_up(3)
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
    return [promise for promise, kept in promises.items() if not kept], again.total(), report.unconfirmed_usd


def try_faults(servers, scratch, api, points, dice, *, endless=False, **options):
    all_kept = True
    with api, Fleet(*servers, api, scratch) as fleet:
        local = run_audit_sync(SHOP, client=api.client(), **options)
        print(
            f"\nCap ${local.max_usd:g}{', lanes that never stop' * endless}. Locally: {len(local.lanes)} lanes, "
            f"{len(api.requests)} requests, {len(local.findings)} findings, ${local.cost_usd:.2f} (simulated).\n"
        )
        print("| Fault | Audits | Promises kept | Requests bought again, most | Unconfirmed, most |")
        print("|---|---|---|---|---|")
        for name, fault in FAULTS.items():
            trials = [try_fault(fleet, fault, local, dice, endless=endless, **options) for _ in range(points)]
            broken, again, unconfirmed = zip(*trials, strict=True)
            print(f"| {name} | {points} | {broken.count([])} | {max(again)} | ${max(unconfirmed):.2f} |", flush=True)
            for promise in {promise for each in broken for promise in each}:
                all_kept = False
                print(f"BROKEN: {promise}")
    return all_kept


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--points", type=int, default=5, help="audits for each fault; 0 measures only throughput")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--faults-only", action="store_true")
    options = parser.parse_args()
    for name in list(os.environ):
        if name.upper().startswith(("ANTHROPIC_", "OTEL_", "TEMPORAL_", "PG")) or name.upper().endswith("_PROXY"):
            del os.environ[name]
    with tempfile.TemporaryDirectory() as scratch, Temporal() as temporal, Postgres() as postgres:
        os.environ |= dict.fromkeys(["ANTHROPIC_CONFIG_DIR", "XDG_CONFIG_HOME", "XDG_STATE_HOME"], scratch)
        servers, dice = (temporal, postgres), random.Random(options.seed)
        if not options.faults_only:
            measure_throughput(servers, scratch)
        if not options.points:
            return
        usual = FakeAPI(finishing_model(), latency_s=0.1)
        endless = ScriptedModel(flaw(1), forever(calls("search_code", pattern="return")))
        dearest = FakeAPI(endless, latency_s=0.1, bytes_per_token=1, cache_ttl_s=0, full_length=True)
        kept = [
            try_faults(servers, scratch, usual, options.points, dice, tier="deep"),
            try_faults(servers, scratch, dearest, options.points, dice, endless=True, max_usd=6),
        ]
    sys.exit(not all(kept))


if __name__ == "__main__":
    main()
