"""The ledger. Every request holds its worst case here before it is sent, and that is why the cap holds."""

from bisect import insort
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

import anyio

from ...lanes.entries import Ended, Replied
from ...lanes.models.pricing import Quote, nanos, usd
from ...lanes.spec import Assignment, Ending, EndLane, Role
from ...lanes.state import LaneState
from ..journal import RunState
from ..journal.entries import Claimed, Entry, Held, Released, Waiting
from ..plan.dealing import money_left, owed_to_others

Commit = Callable[[Callable[[], Sequence[Entry]]], Awaitable[Sequence[Entry]]]

LEAST_REPLY_TOKENS = 1_024
WRAP_UP_TOKENS = 2_048

OPEN_SHARE = 1 / 2
"""How much of the money that is left open holds may take together, since they are what a crash forfeits."""


@dataclass(eq=False)
class _Ticket:
    rank: tuple[bool, int]
    called: anyio.Event | None = None
    moved: bool = False


class Ledger:
    def __init__(self, state: RunState) -> None:
        self._state, self._balances = state, state.balances
        self._queue: list[_Ticket] = []
        self.last_forfeit = ""
        """The latest fault that stayed charged. Enough of those use up the cap with little to show for it."""

    async def hold(self, lane: LaneState, seniority: int, quote: Quote, wanted: int, commit: Commit) -> int:
        """Hold the worst case of one request, and return the `max_tokens` that it covers. Raises `EndLane`.

        Holds go to the oldest lane first: taking turns fairly would spend the whole cap and finish no lane.
        """
        name = lane.assignment.name
        wanted = self._within_own_cap(lane, quote, wanted)
        ticket = _Ticket((lane.assignment.role is Role.HUNT, seniority))
        insort(self._queue, ticket, key=lambda each: each.rank)
        granted, announced = 0, False

        def decide() -> list[Entry]:
            nonlocal granted
            granted = self._grant(lane, quote, wanted) if self._queue[0] is ticket else 0
            if granted:
                return [Held(name, quote.worst(granted))]
            return [] if announced else [Waiting(name, "waiting for money")]

        try:
            while True:
                ticket.moved = False
                await commit(decide)
                if granted:
                    return granted
                announced = True
                if not ticket.moved:
                    ticket.called = anyio.Event()
                    await ticket.called.wait()
        finally:
            self._queue.remove(ticket)
            self._call_next()

    def notice(self, entry: Entry) -> None:
        if isinstance(entry, Replied | Released | Claimed | Ended):
            self._call_next()

    def is_short(self, assignment: Assignment, quote: Quote) -> bool:
        """Whether the lane should wrap up: there is only enough for the live lanes to, or for those ahead to finish."""
        wrapping_up = 2 * self._balances.round_cost
        if self._is_dealt(assignment):
            own = 2 * self._balances.accounts[assignment.name].last_cost
            wrapping_up = own + owed_to_others(self._state, assignment.name)
        return money_left(self._state, assignment.role) < wrapping_up + quote.worst(WRAP_UP_TOKENS)

    def limit_reached(self, assignment: Assignment, quote: Quote) -> str | None:
        """The lane's own limit, if it is time for it to wrap up under that."""
        account, cap = self._balances.accounts[assignment.name], assignment.lane.budget.max_usd
        if cap is not None and nanos(cap) - account.charged < 2 * (account.last_cost + quote.worst(WRAP_UP_TOKENS)):
            return f"limit of ${cap:g}"
        return None

    def _is_dealt(self, assignment: Assignment) -> bool:
        return self._state.settings.planned and assignment.role is Role.HUNT

    def _grant(self, lane: LaneState, quote: Quote, wanted: int) -> int:
        """The `max_tokens` that can be held now, or 0 to wait."""
        balances = self._balances
        left = max(0, money_left(self._state, lane.assignment.role))
        if not lane.turns:
            if self._is_dealt(lane.assignment) and owed_to_others(self._state, lane.assignment.name) > left:
                raise self._refusal("The audit's cap kept it from starting.")
            # A lane does not start on what the live ones need to wrap up.
            left = max(0, left - 2 * balances.round_cost) if balances.holds else left
        if balances.holds:
            return wanted if balances.held + quote.worst(wanted) <= left * OPEN_SHARE else 0
        tokens = quote.tokens_within(left, wanted)
        if tokens < _least(wanted):
            raise self._refusal(f"The audit's cap {'stopped it' if lane.turns else 'kept it from starting'}.")
        return tokens

    def _within_own_cap(self, lane: LaneState, quote: Quote, wanted: int) -> int:
        if (cap := lane.assignment.lane.budget.max_usd) is None:
            return wanted
        left = nanos(cap) - self._balances.accounts[lane.assignment.name].charged
        least = _least(wanted)
        if quote.worst(least) > left:
            needed = usd(quote.worst(least))
            raise self._refusal(f"Its own limit of ${cap:g} cannot cover a request of up to ${needed:.2f}.")
        # One reply may take a third of the rest, which leaves room for the wrap-up and the final call.
        return max(least, quote.tokens_within(quote.prompt + (left - quote.prompt) // 3, wanted))

    def _refusal(self, reason: str) -> EndLane:
        if self.last_forfeit:
            reason += f" Failed requests kept part of the cap, and the last was this: {self.last_forfeit}"
        return EndLane(Ending.OUT_OF_MONEY, reason)

    def _call_next(self) -> None:
        if self._queue:
            first = self._queue[0]
            first.moved = True
            if first.called:
                first.called.set()


def _least(wanted: int) -> int:
    """The shortest reply worth buying. A lane that wants much room would spend a little on thinking alone."""
    return min(wanted, max(LEAST_REPLY_TOKENS, wanted // 16))
