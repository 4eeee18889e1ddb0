import pytest

from laneaudit.testing import (
    FakeAPI,
)

from .wire import LOOKING


@pytest.fixture(scope="module")
def api():
    with FakeAPI(LOOKING, context_tokens=10_000) as api:
        yield api
