"""The arguments and options that several commands take. Their words are spelled out here to keep `--help` quick."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from ..common.errors import SetupError

if TYPE_CHECKING:
    from ..lanes.models import pricing


def _run_named_by(path: Path) -> Path:
    """An audit ends by naming its page, so that is the path that people paste."""
    return path.parent if path.name == "report.html" and path.is_file() else path


Repo = Annotated[Path, Argument(metavar="REPO", help="The repository's folder.")]
Folder = Annotated[Path, Argument(metavar="DIR", callback=_run_named_by, help="The folder of a run.")]
Run = Annotated[Path, Argument(metavar="RUN", callback=_run_named_by, help="The folder of a run, or its report.json.")]

Tier = Annotated[
    Literal["quick", "standard", "deep"],
    Option(case_sensitive=False, help="Sets the cap, the models and each lane's limits."),
]
Price = Annotated[
    str | None, Option(metavar="IN,OUT", help="Dollars per million tokens, for a model whose price is not known.")
]
Cap = Annotated[float | None, Option(metavar="USD", help="The cap that the bill never passes. [default: the tier's]")]
NewCap = Annotated[
    float | None, Option(metavar="USD", help="The new cap for the whole run, earlier spending included.")
]
Provider = Annotated[
    Literal["anthropic", "bedrock", "vertex", "foundry"], Option(case_sensitive=False, help="Who serves the model.")
]
NewProvider = Annotated[str | None, Option(metavar="NAME", help="Who serves it. [default: the run's]")]
ForAgents = Annotated[bool, Option("--agent", help="Queue the lanes for coding agents. It needs no key.")]

Baseline = Annotated[Path | None, Option(metavar="FILE", help="Suppress the findings in this baseline or report.json.")]
Since = Annotated[
    Path | None,
    Option(
        metavar="RUN",
        callback=lambda path: path and _run_named_by(path),
        help="Carry what still holds of this run: its folder, its report.json, or `last`.",
    ),
]
Include = Annotated[list[str] | None, Option(metavar="GLOB", help="Audit only the files that match. Repeatable.")]
Exclude = Annotated[list[str] | None, Option(metavar="GLOB", help="Leave out the files that match. Repeatable.")]
Scope = Annotated[Path | None, Option(metavar="FILE", help="Audit only the paths that this file lists.")]
Diff = Annotated[str | None, Option(metavar="REF", help="Audit only what changed since the merge base with REF.")]
Leads = Annotated[
    list[Path] | None, Option(metavar="SARIF", help="Another analyzer's results, for lanes to follow up. Repeatable.")
]

AllowCommands = Annotated[
    bool, Option("--allow-commands", help="Let lanes run commands on a throwaway copy, confined by bubblewrap.")
]
Out = Annotated[
    Path | None, Option(metavar="DIR", help="The run's folder. [default: a new one in your state directory]")
]
FailOn = Annotated[
    Literal["critical", "high", "medium", "low", "info"] | None,
    Option(case_sensitive=False, help="Exit 1 on a finding this severe or worse, unless rejected or suppressed."),
]
ReportFormat = Annotated[
    Literal["text", "json", "markdown", "markdown-full", "sarif"],
    Option("--format", case_sensitive=False, help="What goes to standard output."),
]
TextOrJson = Annotated[
    Literal["text", "json"], Option("--format", case_sensitive=False, help="What goes to standard output.")
]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Also show the engine's log, and a bug's traceback.")]
LogFormat = Annotated[Literal["text", "json"], Option(case_sensitive=False, help="What goes to standard error.")]


def parse_price(text: str | None) -> "pricing.Price | None":
    from ..lanes.models import pricing

    if text is None:
        return None
    try:
        input_usd, output_usd = map(float, text.split(","))
        return pricing.Price(input=input_usd, output=output_usd)
    except ValueError:
        raise SetupError(
            f"--price takes the dollars for a million input and output tokens, such as 2,10 or 0,0, not {text!r}."
        ) from None


def parse_arguments(text: str, kind: Any = dict[str, object]) -> Any:
    from pydantic import TypeAdapter, ValidationError

    from ..common.records import explain

    try:
        return TypeAdapter[Any](kind).validate_json(text)
    except ValidationError as error:
        example = """'{"path": "app.py"}'"""
        raise SetupError(f"{explain(error)} Give the arguments as one JSON object, such as {example}.") from None
