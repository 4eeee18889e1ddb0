"""What a worker will do for a submitter, whatever the submitter has stored."""

from collections.abc import Sequence
from dataclasses import dataclass

from ....common.errors import SetupError
from ....common.records import Spec
from ....lanes.models.pricing import Price
from ....lanes.spec import Assignment, Lane, Role
from ...config.dependencies import Dependencies
from ...config.policy import Policy
from ...config.settings import Settings
from ...config.validation import check_lanes
from ...journal import RunState
from ...journal.entries import Limited


class AdmissionRequest(Spec):
    """An audit that asks to be admitted."""

    settings: Settings
    lanes: list[Lane]


@dataclass(frozen=True)
class WorkerPolicy:
    dependencies: Dependencies
    policy: Policy
    provider: str
    price: Price | None

    def check(self, settings: Settings, lanes: Sequence[Lane]) -> None:
        """Raises `SetupError` for what the worker may not do, or lacks the code for."""
        if settings.calls_api and settings.provider != self.provider:
            raise SetupError(f"It serves the provider {self.provider}, not {settings.provider}.")
        # Whoever sets the price sets what the cap is worth.
        if settings.price and settings.price != self.price:
            own = f"only --price {self.price.input:g},{self.price.output:g}" if self.price else "no --price"
            raise SetupError(f"It takes {own}. A worker's operator sets the price.")
        self.dependencies.check_against(settings)
        check_lanes(lanes, settings, self.dependencies)

    def check_assignment(self, state: RunState, assignment: Assignment) -> None:
        """Admission saw only what was asked for. This sees what the journal holds."""
        settings, most = state.settings, self.policy.max_lanes
        self.check(settings, [assignment.lane.model_copy(update={"model": settings.model_of(assignment)})])
        if most is not None and (hunters := len(state.of_role(Role.HUNT))) > most:
            raise SetupError(f"The policy allows {most} lanes, and this audit has {hunters}.")

    def limits(self, settings: Settings) -> Limited:
        """The audit's own, lowered to fit."""
        counts = (count for count in (settings.max_lanes, self.policy.max_lanes) if count is not None)
        return Limited(self.policy.cap(settings.max_usd), min(counts, default=None))
