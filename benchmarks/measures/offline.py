"""What the rules alone find of the flaws that RealVuln labels."""

import tempfile
from pathlib import Path

from ..harness.inputs import Inputs
from ..harness.result import Result
from ..quality.realvuln import evaluate

LABEL = {"is_vulnerable": True, "file": "app.py", "acceptable_cwes": ["CWE-94"], "location": {"start_line": 1}}
TOY = {
    "offline/sums.json": {"findings": [LABEL]},
    "offline/sums/app.py": 'def total(): return eval(request.args["sum"])\n',
}


def measure(inputs: Inputs, quick: bool) -> Result:
    if quick:
        inputs.write(TOY)
    with tempfile.TemporaryDirectory() as out:
        return Result(table=evaluate(inputs.labelled("offline"), Path(out), model="offline"))
