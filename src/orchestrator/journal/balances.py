"""The run's money, as the journal's entries add up."""

from collections import defaultdict
from dataclasses import dataclass, field

from ...lanes.models.pricing import Nanos, Usage


@dataclass(slots=True)
class Account:
    cost: Nanos = 0
    unconfirmed: Nanos = 0
    usage: Usage = field(default_factory=Usage)
    last_cost: Nanos = 0
    """Of its last turn, while the lane is live."""

    @property
    def charged(self) -> Nanos:
        return self.cost + self.unconfirmed


class Balances:
    """`charged + held` never passes the cap, because the ledger grants no hold that would take it there."""

    def __init__(self, cap: Nanos) -> None:
        self.cap = cap
        self.accounts: defaultdict[str, Account] = defaultdict(Account)
        self.holds: dict[str, Nanos] = {}
        self.held: Nanos = 0
        self.charged: Nanos = 0
        self.round_cost: Nanos = 0
        """What one more turn of every live lane would cost, going by its last."""

    def hold(self, lane: str, amount: Nanos) -> None:
        self.holds[lane] = amount
        self.held += amount

    def settle(self, lane: str, cost: Nanos, usage: Usage) -> None:
        # A reply that reports no usage was still billed, for an amount that nobody knows.
        self.release(lane, unbilled=usage.prompt > 0)
        account = self.accounts[lane]
        account.cost += cost
        account.usage = account.usage.plus(usage)
        self.charged += cost
        self.set_last_cost(lane, cost)

    def release(self, lane: str, *, unbilled: bool, at_most: Nanos | None = None) -> None:
        amount = self.holds.pop(lane, 0)
        self.held -= amount
        if not unbilled:
            forfeit = amount if at_most is None else min(amount, at_most)
            self.accounts[lane].unconfirmed += forfeit
            self.charged += forfeit

    def set_last_cost(self, lane: str, cost: Nanos) -> None:
        account = self.accounts[lane]
        self.round_cost += cost - account.last_cost
        account.last_cost = cost
