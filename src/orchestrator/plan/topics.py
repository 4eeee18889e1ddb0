"""Which presets a part gets, and how they share its lanes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from ...codebase.workspace import Workspace
from ...common.lines import Lines
from ...lanes.presets import PRESETS, Preset
from ..coverage.extent import characters
from .risk import PLAIN_CODE

MAIN_SHARE = 0.1
"""Of a part's text, the least that must call for a preset before a lane pays to read all of it for that alone."""


@dataclass(frozen=True)
class Topics:
    fitting: list[Preset]
    """Each is in the focus of one lane, however little calls for it."""
    main: list[Preset]
    """Those that are worth a lane of their own."""

    @classmethod
    def of(cls, part: list[Lines], workspace: Workspace, risk: Mapping[str, float]) -> Self:
        snapshot = workspace.snapshot
        # A change that only deletes files has no lines of its own.
        paths = {lines.path for lines in part} or snapshot.changes.keys()
        fitting = [preset for preset in PRESETS.values() if any(map(preset.fits, paths))]
        least = min(PLAIN_CODE, max(risk.values(), default=0))
        product = {lines: snapshot.sources[lines.path].text for lines in part if risk[lines.path] >= least}

        def is_main(preset: Preset) -> bool:
            calling = (lines for lines, text in product.items() if preset.is_called_for(lines.path, text))
            return characters(workspace, calling) > MAIN_SHARE * characters(workspace, part)

        return cls(fitting, list(filter(is_main, fitting)))

    def dealt(self, lanes: int) -> Iterator[tuple[str, list[Preset]]]:
        """A name and the presets for each of `lanes` lanes, which are one or at most as many as the main presets."""
        if lanes == 1:
            yield "all" if len(self.fitting) > 1 else self.fitting[0].name, self.fitting
            return
        starts = [self.fitting.index(self.main[len(self.main) * lane // lanes]) for lane in range(1, lanes)]
        for start, end in pairwise([0, *starts, len(self.fitting)]):
            presets = self.fitting[start:end]
            yield "+".join(preset.name for preset in presets if preset in self.main), presets
