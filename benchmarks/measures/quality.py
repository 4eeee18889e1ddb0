"""The scores of a comparison of audit quality that has been judged. `python -m benchmarks.quality` makes one."""

import json
import os
from unittest.mock import patch

from laneaudit.lanes.tiers import SONNET
from laneaudit.testing import FakeAPI, Prompt, ScriptedModel, Step, calls, forever, reports, says

from ..harness.inputs import Inputs, require
from ..harness.result import Result
from ..quality import arms, scores
from ..quality.__main__ import app
from ..quality.cases import Work

COMPARISON = "published"
SOURCE = "def total(order):\n    return eval(order.formula)\n"
FLAW = {"title": "Code injection", "severity": "high", "place": "app.py:2", "description": "A formula is evaluated."}


def measure(inputs: Inputs, quick: bool, folder: str = "quality") -> Result:
    work = Work(inputs.folder / folder)
    if quick:
        rehearse(inputs, work)
    inputs.matching(f"{folder}/keys/{COMPARISON}/*.json")
    return Result(table=scores.tables(work, scores.scores(work, COMPARISON)))


def rehearse(inputs: Inputs, work: Work) -> None:
    """Every step of the command as it runs with a key, on one flaw and against the fake API."""
    require("bwrap")
    advisory = {"description": FLAW["description"], "places": [{"path": "app.py", "start_line": 2, "end_line": 2}]}
    inputs.write({"sums/app.py": SOURCE, "sums.json": {"findings": [advisory]}})
    model = "--model", SONNET
    steps = [
        ["release", inputs.folder / "sums", inputs.folder / "sums.json"],
        ["audit", "laneaudit", *model],
        ["plain", "plain", *model],
        ["judge", COMPARISON, "laneaudit", "plain", *model],
    ]
    script = ScriptedModel(lanes={"": [forever(outside_a_lane)], "hunt": [reports("app.py", 2)]})
    with FakeAPI(script) as api, patch.dict(os.environ, api.env):
        for command, *arguments in steps:
            app([command, *map(str, [work.folder, *arguments])], standalone_mode=False)
    if not all(score.found and score.read for score in scores.scores(work, COMPARISON).values()):
        raise RuntimeError("An arm read nothing, or the judge's ruling did not reach it.")


def outside_a_lane(prompt: Prompt) -> Step:
    """The plain agent reports the flaw if its shell shows it. The judge accepts every finding."""
    if prompt.opening != arms.PLAIN:
        numbers = range(1, 1 + prompt.opening.count("\nFinding "))
        return says(json.dumps({"rulings": [{"finding": n, "labels": [1], "valid": True} for n in numbers]}))
    if not prompt.results:
        return calls("shell", command="cat $(cat scope.txt)")
    if "eval(" not in prompt.results[0].text:
        raise RuntimeError(f"The plain agent's shell failed: {prompt.results[0].text}")
    return says(json.dumps({"findings": [FLAW]}))
