"""One process's part in a run: what its lanes share, and running one of them to its end."""

from collections import defaultdict

from ..codebase.workspace import Workspace
from ..common.errors import StorageError
from ..common.tasks import plain_errors
from ..lanes.entries import Ended
from ..lanes.host import Kit
from ..lanes.loop import investigate
from ..lanes.models.interface import Model
from ..lanes.models.offline import OfflineModel
from ..lanes.session import Session
from ..lanes.spec import Assignment, Ending
from ..tools.context import ToolContext
from ..tools.toolbelt.leads import leads_of
from .gateway.brake import Brake
from .gateway.ledger import Ledger
from .gateway.pacer import Pacer
from .gateway.warmth import Warmth
from .host import LaneHost, SupersededError
from .journal import Journal
from .kits import Outfitter
from .settings import Hooks
from .telemetry import Telemetry, log_crash, logger


class Run:
    def __init__(
        self, journal: Journal, workspace: Workspace, model: Model | None, hooks: Hooks, telemetry: Telemetry
    ) -> None:
        """`model` is None offline, where each lane gets one of its own."""
        self.journal, self.state, self.workspace, self.telemetry = journal, journal.state, workspace, telemetry
        self.ledger, self.brake, self.warmth = Ledger(self.state), Brake(self.state), Warmth()
        self.pacers: defaultdict[str, Pacer] = defaultdict(Pacer)
        self._model = model
        self._outfitter = Outfitter(workspace, self.state.settings, hooks)
        journal.listeners += [self.ledger.notice, self.brake.notice]

    async def run_lane(self, name: str) -> None:
        """Run or resume a lane and record how it ends. Raises only `StorageError` and `SupersededError`."""
        lane = self.state.lanes[name]
        kit = self._outfitter.kit(lane.assignment)
        host = LaneHost(self, lane, kit, self._model or self._offline_model(lane.assignment, kit))
        await host.claim()
        with self.telemetry.lane(lane.assignment, kit.head.model) as span:
            try:
                with plain_errors():
                    ended = await investigate(Session(lane, kit, host))
            except (StorageError, SupersededError):
                raise
            except Exception as bug:
                log_crash(logger(trace_id=self.state.trace_id), "lane_crashed", bug, lane=name, turn=lane.turns)
                ended = Ended(name, Ending.FAILED, f"It crashed with {bug!r:.300}.")
            await host.record(ended)
            self.telemetry.describe_ending(span, ended, self.state.books.accounts[name])

    def _offline_model(self, assignment: Assignment, kit: Kit) -> Model:
        topics = assignment.topics
        leads = leads_of(ToolContext(self.workspace, assignment.name, kit.scope, topics))
        return OfflineModel(self.workspace.snapshot, [lead for lead in leads if not topics or lead.topic in topics])
