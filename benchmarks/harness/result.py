"""What a measure gives: a table, verdicts on its targets, and perhaps a panel of the chart."""

from collections.abc import Iterable, Sequence

from pydantic import BaseModel


class Verdict(BaseModel):
    measure: str
    target: str
    measured: str
    met: bool


class Panel(BaseModel):
    title: str
    bars: dict[str, float]
    unit: str
    """A format for one value, such as `${:.2f}`."""


class Result(BaseModel):
    table: str
    verdicts: list[Verdict] = []
    panel: Panel | None = None


def verdict(measure: str, target: str, measured: str, met: bool) -> Verdict:
    return Verdict(measure=measure, target=target, measured=measured, met=met)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, words: int = 1) -> str:
    """Markdown. The first `words` columns hold text, and the others figures."""
    rule = ["---"] * words + ["--:"] * (len(headings) - words)
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (headings, rule, *rows))
