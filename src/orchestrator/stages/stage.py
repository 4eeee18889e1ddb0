"""What a stage declares. An answer type has no docstring, since that would be sent to the model."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, Field

from ...codebase.workspace import Workspace
from ...common.records import Record
from ...lanes.spec import Assignment, Role
from ...lanes.state import LaneState
from ...tools.tool import Tool
from ..config.settings import Settings
from ..journal import RunState

Answer = TypeVar("Answer", bound=BaseModel)


class Summary(Record):
    summary: str


class HuntSummary(Summary):
    open_questions: list[str] = Field(default_factory=list)


@dataclass(frozen=True)
class Stage:
    """Stages that share a role differ only in `due` and `after`."""

    role: Role
    due: Callable[[RunState, Workspace], Sequence[Assignment]]
    """The lanes to start now. It keeps nothing, so a run can be resumed in any stage or driven from anywhere."""
    after: Collection[Role] = ()
    """It is not asked while a lane in one of these roles has yet to end."""
    answer: type[BaseModel] = Summary
    reports: bool = False
    """Whether its lanes may report findings."""
    tools: Callable[[Settings], Sequence[Tool]] = lambda settings: ()
    """Those that only its lanes have."""
    files: Callable[[RunState, Path], Mapping[Path, str]] = lambda state, folder: {}
    """What it leaves on disk when the reports are written."""


def answer_of(lane: LaneState, kind: type[Answer]) -> Answer | None:
    """Its answer if it completed. One that the cap cut short is asked again on resume, so it does not count yet."""
    return kind.model_validate(lane.ended.answer) if lane.ended and lane.ended.ending.complete else None
