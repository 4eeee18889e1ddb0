import pytest

from laneaudit import Ending, render, run_audit
from laneaudit.testing import ScriptedModel, calls

READS_ON = [calls("read_file", path=f"part_{n % 40}.py") for n in range(60)]


@pytest.fixture
def large(make_repo):
    code = "".join(f"def step_{n}(order):\n    return order.total + {n}\n\n\n" for n in range(400))
    return make_repo({f"part_{n}.py": code for n in range(40)})


@pytest.mark.parametrize(("minimum", "complete"), [(5, True), (99, False)])
async def test_meeting_the_minimum_is_complete_though_the_money_runs_out(large, minimum, complete):
    model = ScriptedModel(lanes={"sweep-*": READS_ON})

    report = await run_audit(large, model=model, tier="quick", max_usd=1, min_coverage=minimum)

    assert Ending.OUT_OF_MONEY in {lane.ending for lane in report.lanes.values()}
    assert report.complete is complete
    assert "with unread lines" in render(report, "markdown")
