"""A verifier's answer, which must cover every report and quote the guard behind a rejection."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, ValidationInfo, model_validator

from ...common.errors import ToolError
from ...common.records import Record
from ...findings import Severity
from ...tools.evidence import locate
from ...tools.toolbelt.intent import is_prose


class Guard(Record):
    path: str
    start_line: int
    end_line: int
    quote: str


class Check(Record):
    finding: int
    verdict: Annotated[Literal["confirmed", "rejected", "undecided"], BeforeValidator(lambda word: str(word).lower())]
    reason: str
    severity: Severity | None = None
    condition: str | None = None
    guard: Guard | None = None
    known: Guard | None = None
    accepted: str | None = None
    upheld: bool = False

    @model_validator(mode="after")
    def _rejects_only_on_a_real_guard(self, info: ValidationInfo) -> Self:
        if self.verdict != "rejected" or not info.context:
            return self
        try:
            if not self.guard:
                raise ToolError("It quotes no guard.")
            found = locate(info.context.workspace, **self.guard.model_dump())
            if is_prose(found.path):
                raise ToolError("A document is no guard. If it admits the flaw, quote it in `known`.")
        except ToolError as error:
            if not info.context.last_try:
                raise ValueError(f"Quote the code that stops the attack, or say undecided. {error}") from None
            # Failing the lane would throw away its other verdicts too.
            reason = f"The verifier would reject it, but quoted no guard that is in the source: {self.reason}"
            return self.model_copy(update={"verdict": "undecided", "reason": reason, "guard": None})
        return self.model_copy(update={"guard": Guard.model_validate(found, from_attributes=True)})

    @model_validator(mode="after")
    def _is_known_only_on_a_real_quote(self, info: ValidationInfo) -> Self:
        """It is only a label, so a wrong one is dropped and costs no turn."""
        if not self.known or not info.context:
            return self
        try:
            found = locate(info.context.workspace, **self.known.model_dump())
        except ToolError:
            return self.model_copy(update={"known": None})
        return self.model_copy(update={"known": Guard.model_validate(found, from_attributes=True)})


class Checks(Record):
    verdicts: list[Check]

    @model_validator(mode="after")
    def _cover_each_finding_once(self, info: ValidationInfo) -> Self:
        if info.context:
            count = len(info.context.assignment.subjects)
            if sorted(check.finding for check in self.verdicts) != list(range(1, count + 1)):
                raise ValueError(f"Give exactly one verdict for each finding, numbered 1 to {count}.")
        return self
