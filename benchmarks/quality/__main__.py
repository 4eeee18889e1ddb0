"""Compare laneaudit with a plain agent on labelled code. docs/performance.md gives the method.

With --model, a step runs against the API and spends your key. Without it, it prints what to give coding agents.
"""

import asyncio
import json
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from laneaudit import run_audit_sync, start_agent_audit

from . import arms, judging, scores
from .cases import Work
from .realvuln import evaluate

Folder = Annotated[Work, typer.Argument(metavar="WORK", parser=lambda path: Work(Path(path)))]
Cases = Annotated[list[str] | None, typer.Option("--case", help="Only this case. Repeatable.")]

app = typer.Typer(help=__doc__, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


@app.command()
def contest(work: Folder, checkout: Path, scabench: Path, project: str) -> None:
    """Add the contest whose id in ScaBench's data set starts with PROJECT."""
    [entry] = [each for each in json.loads(scabench.read_bytes()) if each["project_id"].startswith(project)]
    work.add_contest(checkout.name, checkout, entry)


@app.command()
def sherlock(work: Folder, checkout: Path, reports: Path) -> None:
    """Add a contest whose judged reports are in the format of the `merge` measure. It needs a scope.txt."""
    work.add_sherlock(checkout.name, checkout, reports)


@app.command()
def release(work: Folder, checkout: Path, advisories: Path) -> None:
    """Add a release with published flaws."""
    work.add_release(checkout.name, checkout, advisories)


@app.command()
def audit(work: Folder, arm: str, model: str | None = None, cases: Cases = None) -> None:
    """Audit each case with laneaudit under its defaults."""
    for name in cases or work.names:
        options = {"scope": work.case(name) / "scope.txt", "out": work.file("arms", arm, name)}
        if model:
            print(name, f"${run_audit_sync(work.case(name), model=model, **options).cost_usd:.2f}")
        else:
            print(asyncio.run(start_agent_audit(work.case(name), **options)))


@app.command()
def plain(work: Folder, arm: str, model: str | None = None, cases: Cases = None) -> None:
    """Audit each case with one sentence and a shell. Begin ARM with `plain`, to have it pooled."""
    for name in cases or work.names:
        out = work.file("arms", arm, f"{name}.json")
        if model:
            out.write_text(
                _ask(model, arms.PLAIN, work.case(name), arms.Claims, partial(arms.record_call, work, arm, name))
            )
        else:
            shell = f"python -m benchmarks.quality shell {work.folder} {arm} {name} COMMAND"
            print(f"{arms.PLAIN} Write it to {out}. Your shell in the repository is: {shell}")


@app.command("shell")
def counted_shell(work: Folder, arm: str, case: str, command: str) -> None:
    """Run a plain agent's command in a case, and count its characters."""
    print(arms.shell(work, arm, case, command), end="")


@app.command()
def judge(work: Folder, comparison: str, arm: list[str], model: str | None = None, cases: Cases = None) -> None:
    """Put these arms' findings before one judge for each case."""
    for name in cases or work.names:
        task, out = judging.write_task(work, comparison, arm, name), work.file("judging", comparison, f"{name}.json")
        if model:
            out.write_text(_ask(model, task, work.case(name), judging.Rulings, lambda *_: None))
        else:
            print(f"Do what {out.with_suffix('.md')} says, and write your answer to {out}.")


@app.command()
def score(work: Folder, comparison: str) -> None:
    """Print the result of a comparison that has been judged."""
    print(scores.tables(work, scores.scores(work, comparison)))


@app.command()
def realvuln(work: Folder, labels: Path, model: str = "offline", max_usd: float | None = None) -> None:
    """Score laneaudit, with no judge, on each LABELS/NAME.json and the checkout LABELS/NAME. The cap is for each."""
    cases = [(file, file.with_suffix("")) for file in sorted(labels.glob("*.json"))]
    if not cases or not all(checkout.is_dir() for _, checkout in cases):
        raise typer.BadParameter(f"{labels} must hold a NAME.json for each app, and its checkout NAME.")
    print(evaluate(cases, work.folder / "realvuln", model=model, max_usd=max_usd))


def _ask(*arguments: object) -> str:
    from .hosted import ask

    return asyncio.run(ask(*arguments))


if __name__ == "__main__":
    app()
