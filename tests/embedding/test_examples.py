import os
import re
import runpy
import shutil
from pathlib import Path

import pytest

from laneaudit.testing import FakeAPI

ROOT = Path(__file__).parents[2]
OUTPUTS = {
    "own_tools": r"finished Triage\(riskiest_file='shop/orders.py', team='payments'\)\n",
    "approval": r"opened: Invoices need an ownership check\n",
    "service": r"complete: True, under a cap of \$3\nrefused: The policy does not allow the tier 'deep'.*\n",
    "run_commands": r"(?s)confirmed .*\b1\b.*",
    "memory": r"- Every query goes through shop/db.py.\nThe next audit starts from it: True\n",
    "web_search": r"finished for a simulated \$0.0\d, the search included\n",
    "local_server": r"complete: True, for \$0\n",
}


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.stem)
def test_each_example_runs_and_shows_its_point(example, capsys):
    if example.stem == "run_commands" and not shutil.which("bwrap") and not os.environ.get("CI"):
        pytest.skip("bubblewrap is not installed")

    runpy.run_path(str(example), run_name="__main__")

    assert re.fullmatch(OUTPUTS[example.stem], capsys.readouterr().out)


def test_the_readmes_library_call_runs(monkeypatch, make_repo, capsys):
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    monkeypatch.chdir(make_repo({"billing/refunds.py": "def refund(order):\n    order.pay_back()\n"}))

    with FakeAPI() as api:
        for name, value in api.env.items():
            monkeypatch.setenv(name, value)
        exec(code, {})

    assert {exchange.lane for exchange in api.requests} == {"injection", "refunds"}
    assert "True" in capsys.readouterr().out
