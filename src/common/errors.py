"""The exceptions that callers see. Whatever goes wrong inside a lane is a value in the report instead."""


class LaneauditError(Exception):
    """The base of every exception that laneaudit raises on purpose."""


class SetupError(LaneauditError):
    """The audit could not start or resume, and nothing was spent. The message says what to do."""


class StorageError(LaneauditError):
    """The run could not be written, as on a full disk. What was stored before is intact and can be resumed."""


class ToolError(LaneauditError):
    """A mistake that the model can correct. Raise it in a tool, and its message goes back as an error result."""
