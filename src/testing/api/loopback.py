"""Running the fake API on a loopback port, in a thread or a process of its own."""

import asyncio
import math
import multiprocessing
import socket
import threading
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Any, Self

from aiohttp import web

from ...lanes.models.interface import UPSTREAM, UPSTREAM_HEADER
from .server import KEY, Exchange, Server
from .settings import Settings

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic

ReadExchanges = Callable[[], list[Exchange]]


class FakeAPI(Settings):
    """A Messages API on loopback that serves a scripted model and keeps its own bill.

    Use it in a plain `with` block, from sync or async code. `requests` and `bill_usd` can still be read afterwards.
    """

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=socket.SOMAXCONN))
            self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            self._exchanges = stack.enter_context((_in_process if self.own_process else _in_thread)(self, listener))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    @property
    def env(self) -> dict[str, str]:
        """The variables that point the SDK, and so the `laneaudit` command, at this API."""
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_CUSTOM_HEADERS": f"{UPSTREAM_HEADER}: {UPSTREAM}",
            "NO_PROXY": "127.0.0.1",
        }

    def client(self, **options: Any) -> "AsyncAnthropic":
        """A real SDK client for this API. It keeps no connection open, so it need not be closed."""
        import httpx2
        from anthropic import AsyncAnthropic, DefaultAsyncHttpxClient

        transport = httpx2.AsyncHTTPTransport(limits=httpx2.Limits(max_keepalive_connections=0), trust_env=False)
        http_client = DefaultAsyncHttpxClient(transport=transport, trust_env=False)
        defaults: dict[str, Any] = {"api_key": KEY, "max_retries": 0, "http_client": http_client}
        defaults["default_headers"] = {UPSTREAM_HEADER: UPSTREAM}
        return AsyncAnthropic(base_url=self.url, **(defaults | options))

    @property
    def requests(self) -> list[Exchange]:
        """Every request so far, in order of arrival."""
        return self._exchanges()

    @property
    def bill_usd(self) -> float:
        """What every admitted request cost, whether or not its reply arrived."""
        return round(math.fsum(exchange.cost_usd for exchange in self.requests), 9)


@contextmanager
def _in_thread(api: FakeAPI, listener: socket.socket) -> Generator[ReadExchanges]:
    server, stop, loop = Server(api), asyncio.Event(), asyncio.new_event_loop()

    async def serve() -> None:
        runner = web.ServerRunner(web.Server(server.handle, handler_cancellation=True), shutdown_timeout=0.001)
        await runner.setup()
        await web.SockSite(runner, listener, backlog=socket.SOMAXCONN).start()
        await stop.wait()
        await runner.cleanup()

    def run() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(serve())

    thread = threading.Thread(target=run, name="FakeAPI", daemon=True)
    thread.start()
    try:
        yield server.exchanges.copy
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join()
    if server.bugs:
        raise server.bugs[0]


@contextmanager
def _in_process(api: FakeAPI, listener: socket.socket) -> Generator[ReadExchanges]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve_parent, args=(api, listener, theirs), daemon=True)
    exchanges: list[Exchange] = []

    def read() -> list[Exchange]:
        if not ours.closed:
            ours.send(True)
            exchanges[:] = ours.recv()
        return exchanges.copy()

    with ours:
        with theirs:
            process.start()
        try:
            read()
            yield read
            read()
        finally:
            ours.close()
            process.join()
    if process.exitcode:
        raise RuntimeError("The fake API's process failed. Its traceback is on stderr.")


def _serve_parent(api: FakeAPI, listener: socket.socket, parent: Connection) -> None:
    with _in_thread(api, listener) as read, suppress(EOFError):
        while parent.recv():
            parent.send(read())
