"""Give a lane a tool and an answer type of your own, and run it by itself.

Every example here runs a scripted model, so it needs no key. Leave out `model=` to use Claude.
"""

from pathlib import Path

import anyio
from pydantic import BaseModel

from laneaudit import Lane, ToolError, run_lane, tool
from laneaudit.testing import ScriptedModel, answers, calls

SHOP = Path(__file__).parent / "shop"
OWNERS = {"shop/orders.py": "payments", "shop/accounts.py": "identity"}


@tool(timeout_s=5)
async def team_of(path: str) -> str:
    """Look up the team that maintains a file. Use it to say who should hear of a risk. Returns the team's name."""
    if path not in OWNERS:
        raise ToolError(f"No team maintains {path}. Try one of: {', '.join(OWNERS)}.")
    return OWNERS[path]


class Triage(BaseModel):
    riskiest_file: str
    team: str


async def main():
    lane = Lane(name="triage", focus="Which file is the riskiest, and whose is it?", effort="low", answer=Triage)
    model = ScriptedModel(
        calls("team_of", path="shop/orders.py"),
        lambda prompt: answers(riskiest_file="shop/orders.py", team=prompt.results[0].text),
    )

    result = await run_lane(SHOP, lane, tools=[team_of], model=model)

    print(result.ending, repr(result.answer))


anyio.run(main)
