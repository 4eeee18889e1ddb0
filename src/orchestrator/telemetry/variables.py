"""OpenTelemetry's own variables, which it reads as it is imported and set up."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...common.errors import SetupError


@contextmanager
def reading_variables() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise SetupError(f"An OTEL_* variable has a value that OpenTelemetry cannot use: {error}") from error
