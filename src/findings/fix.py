"""A patch for a finding, and what is known about whether it works."""

from pydantic import ConfigDict, Field

from ..common.records import Record, Word


class FixState(Word):
    """From best to worst."""

    PROVED = "proved"
    UNTESTED = "untested"
    FAILED = "failed"


class Recheck(Word):
    """What a fresh lane made of a flaw, in code that has changed since it was found."""

    FIXED = "fixed"
    OPEN = "open"
    UNDECIDED = "undecided"


class Edit(Record):
    path: str
    old: str
    new: str


class Replacement(Record):
    """Part of a fix: whole lines of the audited source, both ends included, and the lines that take their place."""

    path: str
    start_line: int = Field(ge=1)
    end_line: int = Field(ge=1)
    lines: list[str]


class Fix(Record):
    """Only the engine's own runs of the tests make one `proved`."""

    state: FixState
    reason: str
    reproduced: bool = False
    """Whether the regression test failed by its assertion on the code as it stands."""
    file: str | None = None
    """Where the patch is in the run's folder, if one was written."""
    patch: str = ""
    """For reading. The file is the one to apply, since it has the source's own bytes."""
    test: str | None = None
    """The path of the regression test."""
    output_before: str = ""
    output_after: str = ""
    summary: str = ""
    recheck: Recheck | None = None
    recheck_reason: str = ""


class Attempt(Record):
    """A fix as a lane submitted it and the engine judged it."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    fix: Fix
    content: bytes = b""
    """Of the patch's file."""
    edits: list[Edit] = Field(default_factory=list)
    """They make the patch, the regression test included."""
    replacements: list[Replacement] = Field(default_factory=list)
    """The patch without its test, if lines of existing files can say all of it."""
