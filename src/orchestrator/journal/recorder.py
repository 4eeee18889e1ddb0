"""Writing for one lane, as its owner."""

from collections.abc import Callable, Sequence

from .entries import Claimed, Entry
from .journal import Journal


class SupersededError(Exception):
    """Another worker has taken the lane over, so this one may neither write nor spend for it."""


class Recorder:
    def __init__(self, journal: Journal, lane: str, owner: str) -> None:
        self._journal, self._lane, self._owner = journal, lane, owner

    async def claim(self) -> None:
        await self._journal.write(Claimed(self._lane, self._owner))

    async def record(self, *entries: Entry) -> None:
        await self.commit(lambda: entries)

    async def commit(self, decide: Callable[[], Sequence[Entry]]) -> Sequence[Entry]:
        """As the journal's, but it raises `SupersededError` once the lane is another's."""

        def if_still_owner() -> Sequence[Entry]:
            if self._journal.state.owners.get(self._lane) != self._owner:
                raise SupersededError(self._lane)
            return decide()

        return await self._journal.commit(if_still_owner)
