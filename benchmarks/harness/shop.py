"""Scripted audits of examples/shop, for the measures that break one off."""

import random

from laneaudit.testing import FakeAPI, ScriptedModel, answers, calls, forever, reports, together, verdicts

from .inputs import EXAMPLE

PLACES = [
    (file.relative_to(EXAMPLE).as_posix(), number)
    for file in sorted([*EXAMPLE.rglob("*.py"), *EXAMPLE.rglob("*.sol")])
    for number, line in enumerate(file.read_text().splitlines(), 1)
    if line.strip().startswith("return ")
]
WORDS = ["query", "owner", "token", "refund", "path", "signature", "balance", "session"]


def flaw(number):
    """Each lane has flaws of its own, close enough to those of others to give the merge and its judge work."""

    def step(prompt):
        dice = random.Random(f"{prompt.lane} {number}")
        path, line = dice.choice(PLACES[::2])
        first, second, third = dice.sample(WORDS, 3)
        return reports(path, line, title=f"Unchecked {first} and {second}", description=f"The {third} is trusted.")

    return step


def judge(prompt):
    return answers(same=[number for number, (a, b) in prompt.pairs.items() if a["at"][0] == b["at"][0]])


def finishing_api(latency_s: float) -> FakeAPI:
    exploring = together(calls("search_code", pattern="execute"), calls("write_notes", text="Queries are checked."))
    scripts = {
        "plan": [exploring, answers(lanes=[{"name": "gift cards", "focus": "Follow the money.", "paths": []}])],
        "variants*": [exploring],
        "verify": [exploring, lambda prompt: verdicts("undecided" if "catalog.py" in prompt.brief else "confirmed")],
        "merge": [judge],
    }
    return FakeAPI(ScriptedModel(exploring, flaw(1), flaw(2), lanes=scripts), latency_s=latency_s)


def endless_api(latency_s: float) -> FakeAPI:
    """Lanes that never stop, under the dearest billing."""
    model = ScriptedModel(flaw(1), forever(calls("search_code", pattern="return")))
    return FakeAPI(model, latency_s=latency_s, bytes_per_token=1, cache_ttl_s=0, full_length=True)
