"""Lanes on other machines. Temporal says which worker runs what, and PostgreSQL holds the journal that they share.

The modules here need the `temporal` extra, so they are imported only by the runs that use them.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from ....common.errors import SetupError


@contextmanager
def needs_the_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise SetupError(f"Workers need {error.name}. Install laneaudit with its `temporal` extra.") from error
