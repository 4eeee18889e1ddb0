import re

import pytest

from laneaudit.codebase.index import build_index
from laneaudit.codebase.repository import take_snapshot


@pytest.fixture
def index_of(make_repo):
    return lambda files: build_index(take_snapshot(make_repo(files)))


@pytest.fixture
def check_edges(index_of):
    """Index the files, and check that their edges are exactly those in their comments.

    `=> A.f g? h:12` says that its line resolves to `A.f` and to the `h` on line 12, and may lead to `g`.
    """

    def check(files):
        index = index_of(files)
        expected = {
            (path, number, target)
            for path, code in files.items()
            for number, line in enumerate(code.split("\n"), 1)
            for targets in re.findall(r"(?:#|//) => (.*)", line)
            for target in targets.split()
        }
        found = set()
        for edge in index.edges:
            place, doubt = (edge.caller.path, edge.line), "?" * (edge.certainty == "possible")
            exact = (*place, f"{edge.callee.qualified}:{edge.callee.line}{doubt}")
            found.add(exact if exact in expected else (*place, edge.callee.qualified + doubt))
        assert not index.unparsed
        assert found == expected
        return index

    return check
