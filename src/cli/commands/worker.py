"""Serving the lanes of audits that others submit."""

from typing import Annotated

from typer import Option

from .. import logs, options, signals


def worker(
    temporal: Annotated[str, Option(metavar="ADDRESS", help="The Temporal server, as HOST:PORT.")],
    journal: Annotated[str, Option(metavar="URL", help="The PostgreSQL database, as postgresql://...")],
    concurrency: Annotated[int, Option(metavar="N", help="How many lanes this worker runs at once.")] = 16,
    max_usd: Annotated[float | None, Option(metavar="USD", help="Lower any audit's cap to this.")] = None,
    max_lanes: Annotated[int | None, Option(metavar="N", help="The most hunting lanes in one audit.")] = None,
    tier: Annotated[
        list[str] | None, Option(metavar="NAME", help="Allow only this tier. Repeatable. [default: any]")
    ] = None,
    model: Annotated[
        list[str] | None, Option(metavar="ID", help="Allow only this model. Repeatable. [default: the tier's]")
    ] = None,
    price: Annotated[str | None, Option(metavar="IN,OUT", help="The only --price that an audit may give.")] = None,
    provider: options.Provider = "anthropic",
    allow_commands: Annotated[
        bool, Option("--allow-commands", help="Let audits that ask for it run commands, confined by bubblewrap.")
    ] = False,
    heartbeat_timeout: Annotated[
        float, Option(metavar="SECONDS", help="After a silence this long, a worker's lanes move to another.")
    ] = 15,
    verbose: options.Verbose = False,
    log_format: options.LogFormat = "text",
) -> None:
    """Run the lanes of audits that others submit. They give the same --temporal and --journal."""
    import asyncio

    import anyio
    from pydantic import ValidationError

    from ...api import run_worker
    from ...common.errors import SetupError
    from ...common.records import explain
    from ...lanes.tiers import TIERS
    from ...orchestrator.config.policy import Policy
    from ...tools.sandbox import run_command
    from ...tools.toolbelt import TOOLBELT

    tiers = [name.strip().lower() for name in tier] if tier else None
    if unknown := set(tiers or ()) - TIERS.keys():
        raise SetupError(f"There is no tier {min(unknown)!r}. The tiers are: {', '.join(TIERS)}.")
    tools = [tool.name for tool in (*TOOLBELT, run_command)] if allow_commands else None
    try:
        policy = Policy(tiers=tiers, models=model or None, tools=tools, max_usd=max_usd, max_lanes=max_lanes)
    except ValidationError as error:
        raise SetupError(f"Invalid settings. {explain(error)}") from None

    async def serve() -> None:
        loop, stop = asyncio.get_running_loop(), anyio.Event()

        def wind_down() -> None:
            if stop.is_set():
                signals.leave()
            stop.set()
            logs.log.warning("Letting requests in flight finish. Signal again to stop now and lose them.")

        def on_signal(_number: int) -> None:
            loop.call_soon_threadsafe(wind_down)

        with signals.handled_by(on_signal):
            await run_worker(
                temporal,
                journal,
                policy=policy,
                concurrency=concurrency,
                heartbeat_timeout_s=heartbeat_timeout,
                provider=provider,
                price=options.parse_price(price),
                stop=stop,
            )

    logs.configure(verbose=verbose, as_json=log_format == "json", engine=True)
    anyio.run(serve)
