"""One contender at one job. It runs in another process than the fake API, so its CPU time and memory are its own."""

import gc
import logging
import multiprocessing
import os
from collections import defaultdict, deque
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path

import anyio

from laneaudit.testing import Exchange, FakeAPI

from ..contenders import Contender
from .job import Effort, Job


@dataclass(frozen=True)
class Trial:
    effort: Effort
    requests: list[Exchange]
    bill_usd: float

    @property
    def replies(self) -> list[Exchange]:
        return [request for request in self.requests if request.status == 200]

    @property
    def lanes(self) -> dict[str, list[Exchange]]:
        """Each lane's requests that were answered, in order."""
        lanes = defaultdict(list)
        for reply in self.replies:
            lanes[reply.lane].append(reply)
        return lanes

    @property
    def cache_hit_rate(self) -> float:
        read = self.tokens("cache_read_input_tokens")
        return read / (read + self.fresh_tokens)

    @property
    def fresh_tokens(self) -> int:
        """Prompt tokens that did not come from the cache."""
        return self.tokens("input_tokens", "cache_creation_input_tokens")

    def tokens(self, *kinds: str) -> int:
        return sum(reply.usage[kind] for reply in self.replies for kind in kinds)


def attempt(
    contender: Contender, job: Job, api: FakeAPI, *, turns: int | None = None, keep_prompts: bool = False
) -> Trial:
    """Raises unless every lane took `turns` turns, where that is given: a contender that gave up would look fast."""
    api.model.requests = [] if keep_prompts else deque(maxlen=0)
    with api:
        effort = _process_for(contender.module).submit(_work, contender, job, api.env).result()
    trial = Trial(effort, api.requests, api.bill_usd)
    taken = {len(trial.lanes[name]) for name in job.lanes} if turns else {turns}
    if taken != {turns}:
        raise RuntimeError(f"The lanes of {contender.label} took {sorted(taken)} turns, not {turns}.")
    return trial


def start_afresh() -> None:
    """Give each contender a new process, so that its peak memory is that of the next job."""
    _process_for.cache_clear()


@cache
def _process_for(module: str) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def _work(contender: Contender, job: Job, env: Mapping[str, str]) -> Effort:
    os.environ.update(env)
    gc.set_threshold(contender.gc_threshold)
    # The SDK would remark, of every client, that the dummy key outranks the empty configuration folder.
    logging.getLogger("anthropic").setLevel(logging.ERROR)
    work, effort = import_module(f"..contenders.{contender.module}", __package__).work, Effort()
    effort.whole.start()
    anyio.run(lambda: work(job, effort, **contender.options), backend_options={"use_uvloop": contender.uvloop})
    effort.whole.stop()
    effort.peak_mb = peak_mb(os.getpid())
    return effort


def peak_mb(pid: int) -> float:
    """From the kernel's own mark, since `getrusage` also counts what the parent had when it started the process."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
