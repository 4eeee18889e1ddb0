"""Each module has `measure(repositories, quick) -> Result`, and a table of its name in docs/performance.md."""

from . import (
    bill,
    cap,
    cpu,
    crowd,
    finishing,
    forfeits,
    holds,
    many_findings,
    pacing,
    same_code,
    sizes,
    slow_tools,
    startup,
    streams,
)

MEASURES = {
    module.__name__.rpartition(".")[2]: module.measure
    for module in (
        bill,
        same_code,
        cap,
        finishing,
        cpu,
        streams,
        many_findings,
        crowd,
        slow_tools,
        pacing,
        holds,
        forfeits,
        startup,
        sizes,
    )
}
