"""The commands on a small, a usual and a ten times larger repository."""

from laneaudit.testing import FakeAPI, Fault, ScriptedModel, calls, together

from ..harness.commands import Timing, empty_cache, time_command
from ..harness.inputs import DJANGO, HOME_ASSISTANT, TRAITFORGE, Inputs, Repository, lines_of
from ..harness.result import Result, table
from .startup import INCOMPLETE

FORMATS = "text", "json", "markdown", "sarif"
LOOK_AROUND = together(calls("list_leads"), calls("search_code", pattern="(?i)password|owner"))


def measure(inputs: Inputs, quick: bool) -> Result:
    chosen = [inputs.find(each) for each in (TRAITFORGE, DJANGO, HOME_ASSISTANT)[: 1 if quick else 3]]
    columns = [timings(repository, FORMATS[: 1 if quick else None]) for repository in chosen]
    return Result(
        table=table(
            ["", *(f"{each.label}, {lines_of(each.snapshot()):,} lines" for each in chosen)],
            (
                [label, *(f"{column[label].wall_s:.1f} s, {column[label].peak_mb:,.0f} MB" for column in columns)]
                for label in columns[0]
            ),
        )
    )


def timings(repository: Repository, formats: tuple[str, ...]) -> dict[str, Timing]:
    with empty_cache() as folder:
        offline, paid = folder / "offline", folder / "paid"
        rows = {
            "`plan`, parse cache empty": time_command("plan", *repository.arguments),
            "`plan`": time_command("plan", *repository.arguments),
            "`audit --offline`": time_command("audit", *repository.arguments, "--offline", "--out", offline),
        }
        # The account runs dry once the hunters are under way, which leaves a run to resume.
        script = ScriptedModel(*[LOOK_AROUND] * 3)
        with FakeAPI(script, faults=lambda prompt: Fault.NO_CREDIT if prompt.turn == 3 else None) as api:
            time_command("audit", *repository.arguments, "--out", paid, env=api.env, status=INCOMPLETE)
        with FakeAPI(faults=Fault.NO_CREDIT) as api:
            resume = time_command("resume", paid, env=api.env, status=INCOMPLETE)
        rows["`resume`, to its first request"] = resume._replace(wall_s=api.requests[0].started - resume.began)
        return rows | {
            f"`report --format {name}`": time_command("report", offline, "--format", name) for name in formats
        }
