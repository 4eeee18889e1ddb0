"""How long a user waits for help, and for an audit's first request."""

from statistics import median

from laneaudit.testing import FakeAPI, Fault

from ..harness.commands import empty_cache, time_command
from ..harness.inputs import MITMPROXY, Inputs, Repository, lines_of
from ..harness.result import Result, table

INCOMPLETE = 3


def measure(inputs: Inputs, quick: bool) -> Result:
    repository, runs = inputs.find(MITMPROXY), 1 if quick else 3
    help_s = median(time_command("--help").wall_s for _ in range(3 * runs))
    cold_s, warm_s = map(median, zip(*(cold_and_warm(repository) for _ in range(runs)), strict=True))
    first = f"First request on {repository.label}, {lines_of(repository.snapshot()):,} lines"
    rows = {"`laneaudit --help`": help_s, f"{first}, parse cache empty": cold_s, f"{first}, parse cache full": warm_s}
    return Result(
        table=table(["", "Wall time"], ([label, f"{seconds:.2f} s"] for label, seconds in rows.items())),
    )


def cold_and_warm(repository: Repository) -> tuple[float, float]:
    def first_request_s(out):
        # The refusal ends the audit as soon as it has been timed.
        with FakeAPI(faults=Fault.NO_CREDIT) as api:
            timing = time_command("audit", *repository.arguments, "--out", out, env=api.env, status=INCOMPLETE)
        return api.requests[0].started - timing.began

    with empty_cache() as folder:
        return first_request_s(folder / "cold"), first_request_s(folder / "warm")
