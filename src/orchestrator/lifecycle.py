"""A run from its start, or its resumption, to the report in its folder."""

from contextlib import AsyncExitStack
from pathlib import Path
from time import monotonic

from ..reports.report import Report
from .backends.temporal import needs_the_extra
from .conclusion import conclude
from .folder import choose_folder, existing_folder
from .intake import Order, check_resumption, servers_to_resume
from .journal import Journal
from .journal.entries import Placement, Started
from .options import ResumeOptions
from .settings import Hooks, Servers
from .sitting import Publish, Sitting
from .telemetry import current_traceparent
from .venue import ThisProcess, Venue


async def start(order: Order, publish: Publish) -> Report:
    began, folder = monotonic(), choose_folder(order.out, order.settings.repo)
    async with Sitting(folder, order.hooks, publish) as sitting:
        venue = await _venue(order.servers, None, folder, order.hooks, sitting)
        _, settings, inventory, plan = await venue.prepare(order)
        store = venue.store(sitting.take_folder(afresh=True))
        telemetry = await sitting.begin_trace(settings)
        started = Started(settings, inventory, plan, current_traceparent(), monotonic() - began, venue.placement)
        journal = await Journal.create(store, started)
        return await sitting.see_through(journal, venue, telemetry)


async def resume(folder: Path, options: ResumeOptions, hooks: Hooks, publish: Publish) -> Report:
    folder = existing_folder(folder)
    async with Sitting(folder, hooks, publish) as sitting:
        in_folder = sitting.take_folder()
        journal = await Journal.open(in_folder)
        state = journal.state
        venue = await _venue(servers_to_resume(state.placement, options), state.placement, folder, hooks, sitting)
        await journal.go_on_in(venue.store(in_folder))
        if state.finished and conclude(state).complete:
            await venue.revisit(state)
            return await sitting.publish(journal)
        check_resumption(state.settings, options)
        await venue.reopen(journal, options.get("max_usd"))
        telemetry = await sitting.begin_trace(state.settings, state.traceparent)
        return await sitting.see_through(journal, venue, telemetry)


async def _venue(
    servers: Servers | None, placement: Placement | None, folder: Path, hooks: Hooks, stack: AsyncExitStack
) -> Venue:
    if servers is None:
        return ThisProcess(folder, hooks, stack)
    with needs_the_extra():
        from .backends.temporal.submitter import Workers
    return await Workers.reach(servers, placement, folder, hooks, stack)
