"""Which presets a part gets, and how they share its lanes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from ...codebase.workspace import Workspace
from ...common.lines import Lines
from ...lanes.presets import PRESETS, Preset
from ...lanes.presets.kinds import kind_of
from ..coverage.extent import characters
from .risk import PLAIN_CODE

MAIN_SHARE = 0.1
"""Of a part's text, the least that must call for a preset before a lane pays to read all of it for that alone."""


@dataclass(frozen=True)
class Topics:
    fitting: list[Preset]
    """Each is in the focus of one lane, however little calls for it."""
    called_for: list[Preset]

    @classmethod
    def of(cls, part: list[Lines], workspace: Workspace, risk: Mapping[str, float]) -> Self:
        snapshot = workspace.snapshot
        # A change that only deletes files has no lines of its own.
        paths = {lines.path for lines in part} or snapshot.changes.keys()
        kinds = {kind_of(path, snapshot) for path in paths}
        fitting = [preset for preset in PRESETS.values() if preset.kinds & kinds]
        least = min(PLAIN_CODE, max(risk.values(), default=0))
        product = [lines for lines in part if risk[lines.path] >= least]

        def is_called_for(preset: Preset) -> bool:
            calling = (lines for lines in product if preset.is_called_for(lines.path, snapshot))
            return characters(workspace, calling) > MAIN_SHARE * characters(workspace, part)

        return cls(fitting, list(filter(is_called_for, fitting)))

    @property
    def main(self) -> list[str]:
        """The families that are worth a lane of their own."""
        return list(dict.fromkeys(preset.family for preset in self.called_for))

    def dealt(self, lanes: int) -> Iterator[tuple[str, list[Preset]]]:
        """A name and the presets for each of `lanes` lanes, which are one or at most as many as the main families."""
        if lanes == 1:
            yield "all" if len(self.fitting) > 1 else self.fitting[0].name, self.fitting
            return
        families = [preset.family for preset in self.fitting]
        starts = [families.index(self.main[len(self.main) * lane // lanes]) for lane in range(1, lanes)]
        for start, end in pairwise([0, *starts, len(self.fitting)]):
            presets = self.fitting[start:end]
            yield "+".join(preset.name for preset in presets if preset in self.called_for), presets
