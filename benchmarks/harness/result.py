"""What a measure gives: a table, and perhaps a panel of the chart."""

from collections.abc import Iterable, Mapping, Sequence

from pydantic import BaseModel


class Panel(BaseModel):
    title: str
    bars: dict[str, float]
    unit: str
    """A format for one value, such as `${:.2f}`."""


class Result(BaseModel):
    table: str
    panel: Panel | None = None


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, words: int = 1) -> str:
    """Markdown. The first `words` columns hold text, and the others figures."""
    rule = ["---"] * words + ["--:"] * (len(headings) - words)
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (headings, rule, *rows))


def uphold(promises: Mapping[str, object], where: str) -> None:
    """A broken promise is a fault to mend, and no figure to publish."""
    if broken := [promise for promise, kept in promises.items() if not kept]:
        raise RuntimeError(f"{where}, it is not true that {', or that '.join(broken)}.")
