"""Runs a job over the syntax tree of each file, on all cores, so that no file can take the audit down."""

import marshal
import os
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from .cache import Cache
from .grammars import language_of
from .process import Worker, WorkerDiedError

if TYPE_CHECKING:
    from ..repository import Source

T = TypeVar("T")

Job = Callable[..., T]
"""A function of (tree, source, path, language) at the top level of a module of laneaudit.

It returns plain data: None, numbers, strings and bytes in tuples, lists, sets and dicts, and no subclass of these.
It depends on nothing but its arguments and the files of `codebase`, as its result is cached.
The `__init__` of its package is not run in the worker.
"""

CHARACTERS_PER_WORKER = 1_000_000
CHARACTERS_PER_BATCH = 100_000


def parse_each(
    job: Job[T], sources: Iterable["Source"], arguments: Mapping[str, object] | None = None
) -> tuple[dict[str, T], dict[str, str]]:
    """The job's results and the reasons for its failures, both by path. Files with no grammar are in neither.

    The plain data that `arguments` has for a path is the job's fifth argument. Its `repr` is part of the cache key.
    """
    with closing(Pool(job)) as pool:
        return pool.parse(sources, arguments), pool.failures


class Ahead(NamedTuple):
    """A job that will soon be asked of `sources`. Done while their trees are at hand, it is then found in the cache."""

    job: Job[object]
    sources: Container["Source"]


class _Task(NamedTuple):
    key: bytes
    job: Job[object]
    source: "Source"
    arguments: tuple[object, ...]


class Pool(Generic[T]):
    """Workers for one job, started when the cache lacks something and kept until `close`."""

    def __init__(self, job: Job[T], ahead: Sequence[Ahead] = ()) -> None:
        self.failures: dict[str, str] = {}
        self.repeatable = True
        """Whether another run would fail on the same files."""
        self._job, self._ahead = job, ahead
        self._cache = Cache(__name__)
        self._idle: list[Worker] = []

    def parse(self, sources: Iterable["Source"], arguments: Mapping[str, object] | None = None) -> dict[str, T]:
        tasks = []
        for source in sources:
            if language_of(source.path, source.text):
                more = (arguments[source.path],) if arguments and source.path in arguments else ()
                tasks.append(self._task(self._job, source, *more))
        replies = self._cache.read(task.key for task in tasks)
        fresh = self._run([self._with_ahead(task) for task in tasks if task.key not in replies])
        self._cache.write(fresh)
        replies |= fresh
        results = {}
        for key, _, source, _ in tasks:
            if key in replies:
                result, failure = marshal.loads(replies[key])
                if failure:
                    self.failures[source.path] = failure
                else:
                    results[source.path] = result
        return results

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _task(self, job: Job[object], source: "Source", *arguments: object) -> _Task:
        return _Task(self._cache.key(_name(job), source.path, source.digest, repr(arguments)), job, source, arguments)

    def _with_ahead(self, task: _Task) -> list[_Task]:
        return [task, *(self._task(job, task.source) for job, sources in self._ahead if task.source in sources)]

    def _run(self, files: list[list[_Task]]) -> dict[bytes, bytes]:
        replies: dict[bytes, bytes] = {}
        batches = list(_batches(files))
        count = min(_cores(), len(batches), 1 + sum(map(_size, files)) // CHARACTERS_PER_WORKER)
        with ThreadPoolExecutor(max(1, count)) as threads:
            try:
                for feeder in [threads.submit(self._feed, batches, replies) for _ in range(count)]:
                    feeder.result()
            finally:
                batches.clear()
        return replies

    def _feed(self, batches: list[deque[_Task]], replies: dict[bytes, bytes]) -> None:
        while batch := _take(batches):
            worker = _take(self._idle) or Worker([_name(self._job), *(_name(job) for job, _ in self._ahead)])
            try:
                for reply in worker.run(
                    [(source.path, source.text, _name(job), more) for _, job, source, more in batch]
                ):
                    replies[batch.popleft().key] = reply
            except WorkerDiedError as death:
                worker.close()
                culprit = batch.popleft()
                if death.repeatable:
                    replies[culprit.key] = marshal.dumps((None, str(death)))
                elif culprit.job is self._job:
                    self.failures[culprit.source.path] = str(death)
                    self.repeatable = False
                if batch:
                    batches.append(batch)
            else:
                self._idle.append(worker)


def _take(shared: list[T]) -> T | None:
    with suppress(IndexError):
        return shared.pop()
    return None


def _name(job: Job[object]) -> str:
    return f"{job.__module__}:{job.__name__}"


def _size(file: list[_Task]) -> int:
    return len(file[0].source.text)


def _batches(files: list[list[_Task]]) -> Iterator[deque[_Task]]:
    """Smallest files first: the last batch is taken first, so that no large file is left for the end."""
    batch: deque[_Task] = deque()
    size = 0
    for file in sorted(files, key=_size):
        batch += file
        size += _size(file)
        if size >= CHARACTERS_PER_BATCH:
            yield batch
            batch, size = deque(), 0
    if batch:
        yield batch


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
