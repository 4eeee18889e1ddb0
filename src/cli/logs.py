"""All that goes to standard error, bar the live table, is a log record. So one option turns all of it into JSON."""

import json
import logging
import sys
from collections.abc import Generator
from contextlib import contextmanager
from datetime import UTC, datetime

log = logging.getLogger("laneaudit.cli")
"""Sentences for the user: progress at INFO, and what must be seen even with `--quiet` from WARNING up."""
_engine = logging.getLogger("laneaudit")


class _Stderr(logging.Handler):
    """Looks `sys.stderr` up each time, because the live table swaps it to print above itself."""

    def emit(self, record: logging.LogRecord) -> None:
        from ..reports.escapes import plain, plain_json

        line = self.format(record)
        sys.stderr.write((plain_json if self.formatter is _json else plain)(line) + "\n")


class _Sentences(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        if record.name != log.name:
            fields = (f"{name}={value!r}" for name, value in _fields(record).items())
            return " ".join([f"{record.levelname.lower()}: {record.message}", *fields])
        return f"error: {record.message}" if record.levelno >= logging.ERROR else record.message


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "timestamp": datetime.fromtimestamp(record.created, UTC).isoformat(),
            "level": record.levelname.lower(),
            "logger": record.name,
            "event": record.getMessage(),
            **_fields(record),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


_BUILT_IN = {*vars(logging.makeLogRecord({})), "message", "asctime"}
_handler, _sentences, _json = _Stderr(), _Sentences(), _Json()


def _fields(record: logging.LogRecord) -> dict[str, object]:
    return {name: value for name, value in vars(record).items() if name not in _BUILT_IN}


def configure(*, quiet: bool = False, verbose: bool = False, as_json: bool = False, engine: bool = False) -> None:
    """`engine` shows the engine's own log, which otherwise takes `verbose` or `as_json`."""
    _handler.setFormatter(_json if as_json else _sentences)
    log.setLevel(logging.DEBUG if verbose else logging.WARNING if quiet else logging.INFO)
    _engine.setLevel(log.level if verbose or as_json or engine else logging.WARNING)


@contextmanager
def logging_to_stderr() -> Generator[None]:
    """Other libraries' warnings pass through the same handler, so that they too are escaped, or are JSON."""
    configure()
    logging.root.addHandler(_handler)
    try:
        yield
    finally:
        logging.root.removeHandler(_handler)
        for logger in (log, _engine):
            logger.setLevel(logging.NOTSET)
