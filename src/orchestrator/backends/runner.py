"""Running a lane to its end on a model's replies."""

import secrets

from ...codebase.workspace import Workspace
from ...common.errors import StorageError
from ...common.tasks import plain_errors
from ...lanes.active import ActiveLane
from ...lanes.entries import Ended
from ...lanes.loop import investigate
from ...lanes.spec import Ending
from ..config.dependencies import Dependencies
from ..gateway.connection import Connection
from ..gateway.gateway import Gateway, Traffic
from ..journal import Journal
from ..journal.recorder import Recorder, SupersededError
from ..telemetry import Telemetry, log_crash, logger
from .lane_config import lane_config


class LaneRunner:
    def __init__(
        self,
        journal: Journal,
        workspace: Workspace,
        connection: Connection,
        dependencies: Dependencies,
        telemetry: Telemetry,
    ) -> None:
        self.journal, self.state, self.workspace, self.telemetry = journal, journal.state, workspace, telemetry
        self._connection, self._dependencies, self._traffic = connection, dependencies, Traffic(journal, telemetry)

    async def run_lane(self, name: str) -> None:
        """Run or resume a lane and record how it ends. Raises only `StorageError` and `SupersededError`."""
        lane, recorder = self.state.lanes[name], Recorder(self.journal, name, secrets.token_hex(8))
        config = lane_config(lane.assignment, self.workspace, self.state.settings, self._dependencies)
        gateway = Gateway(self._traffic, lane, config, self._connection(lane.assignment, config), recorder)
        await recorder.claim()
        with self.telemetry.lane(lane.assignment, config.prefix.model) as span:
            try:
                with plain_errors():
                    ended = await investigate(ActiveLane(lane, config, recorder, self.telemetry), gateway)
            except (StorageError, SupersededError):
                raise
            except Exception as bug:
                log_crash(logger(trace_id=self.state.trace_id), "lane_crashed", bug, lane=name, turn=lane.turns)
                ended = Ended(name, Ending.FAILED, f"It crashed with {bug!r:.300}.")
            await recorder.record(ended)
            self.telemetry.describe_ending(span, ended, self.state.balances.accounts[name])
