import re

import pytest

from laneaudit.codebase.index import build_index
from laneaudit.codebase.leads import find_leads
from laneaudit.codebase.leads.rulebook import languages
from laneaudit.codebase.repository import take_snapshot


@pytest.fixture
def leads_in(make_repo):
    """The leads of a repository that holds `{path: text}`."""

    def find(files, name="repo"):
        snapshot = take_snapshot(make_repo(files, name))
        return find_leads(snapshot, build_index(snapshot))

    return find


@pytest.fixture
def check_marks(leads_in):
    """Asserts that the lines which end in a comment `lead: FLAW` have such a lead, and that no others have any."""
    flaw_of = {rule.id: rule.flaw for language in languages().values() for rule in language.rules.values()}

    def check(files):
        marked = [
            (path, number, mark[1])
            for path, text in files.items()
            for number, line in enumerate(text.split("\n"), 1)
            if (mark := re.search(r" lead: (\S+)$", line))
        ]
        found = [(lead.path, lead.start_line, flaw_of.get(lead.rule, lead.rule)) for lead in leads_in(files)]
        assert sorted(found) == sorted(marked)

    return check
