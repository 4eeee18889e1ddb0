"""Memory between audits: a last lane folds what the others learnt into the memory file.

That lane has no tools. Its answer is the file's new text, so the one file is all that it can ever change.
"""

from pathlib import Path

from ...codebase.repository import read_user_file
from ...codebase.workspace import Workspace
from ...lanes.presets import brief
from ...lanes.spec import Assignment, Ending, Lane, Role
from ..journal import RunState
from .briefing import fresh_names
from .stage import Stage, Summary, answer_of

MAX_NOTES_CHARS = 150_000


def _due(state: RunState, workspace: Workspace) -> list[Assignment]:
    lanes = [lane for lane in state.lanes.values() if lane.assignment.role in (Role.PLAN, Role.HUNT)]
    # A lane that the cap stopped will go on after a resume, and the memory is written once.
    unfinished = any(lane.ended and lane.ended.ending is Ending.OUT_OF_MONEY for lane in lanes)
    if not state.settings.memory_file or state.of_role(Role.REMEMBER) or unfinished or not lanes:
        return []
    share = MAX_NOTES_CHARS // len(lanes)
    sections = [f"The memory so far:\n{state.settings.memory or 'nothing'}"]
    for lane in lanes:
        text = "\n".join([*lane.notes, lane.summary]).strip()
        sections += [f"From the lane {lane.assignment.name}:\n{text[:share]}"] if text else []
    keeper = Lane(name=next(fresh_names(state, "remember")), focus=brief("remember"), tools=[])
    return [Assignment(lane=keeper, role=Role.REMEMBER, files=[], background="\n\n".join(sections))]


def _memory_file(state: RunState, folder: Path) -> dict[Path, str]:
    """The memory file's new text. If someone has changed the file since the audit read it, their text is kept too."""
    file = state.settings.memory_file
    answers = (answer_of(lane, Summary) for lane in state.of_role(Role.REMEMBER))
    text = next((answer.summary.strip() for answer in answers if answer), "")
    if not file or not text or state.remembered:
        return {}
    now = read_user_file(file, "memory file").strip() if file.exists() else ""
    if now == state.settings.memory:
        return {file: f"{text}\n"}
    return {} if text in now else {file: f"{now}\n\n{text}\n"}


REMEMBER = Stage(Role.REMEMBER, _due, after=list(Role), files=_memory_file)
