import pytest

from laneaudit.codebase.index import build_index
from laneaudit.codebase.leads import find_leads
from laneaudit.codebase.repository import take_snapshot


@pytest.fixture
def leads_in(make_repo):
    """The leads of a repository that holds `{path: text}`."""

    def find(files, name="repo"):
        snapshot = take_snapshot(make_repo(files, name))
        return find_leads(snapshot, build_index(snapshot))

    return find
