"""What each lane said and was shown, turn by turn, for the trace viewers."""

from collections import defaultdict
from functools import partial

from ..lanes.entries import Replied, Returned
from .journal.entries import Entry
from .report import Step, Turn


class Transcript:
    """Listens to a journal."""

    def __init__(self) -> None:
        self._turns: defaultdict[str, list[tuple[Replied, dict[int, Returned]]]] = defaultdict(list)

    def notice(self, entry: Entry) -> None:
        if isinstance(entry, Replied):
            self._turns[entry.lane].append((entry, {}))
        elif isinstance(entry, Returned):
            self._turns[entry.lane][-1][1][entry.call] = entry

    def turns(self) -> dict[str, list[Turn]]:
        return {
            lane: [_turn(number, *turn) for number, turn in enumerate(turns, 1)] for lane, turns in self._turns.items()
        }


def _turn(number: int, reply: Replied, results: dict[int, Returned]) -> Turn:
    steps = []
    for position, call in enumerate(reply.calls):
        step = partial(Step, name=call.name, arguments=call.arguments)
        result = results.get(position)
        steps.append(step(result=result.text, is_error=result.is_error) if result else step())
    return Turn(number=number, text=reply.text, steps=steps)
