"""Every rule is run on its own two examples."""

import pytest

from laneaudit.codebase.index import build_index
from laneaudit.codebase.leads import find_leads
from laneaudit.codebase.leads.rulebook import flaws, languages
from laneaudit.codebase.repository import take_snapshot
from laneaudit.lanes.presets import PRESETS

RULES = {rule: language for language in languages().values() for rule in language.rules.values()}
# The examples of the rules that all languages share are Python.
EXAMPLES = [r for r, language in RULES.items() if not r.id.startswith("code/") or language.name == "python"]
COMMENTS = dict.fromkeys(["python", "ruby", "workflow", "dockerfile", "config"], ("# ", "")) | {
    "template": ("<!--", "-->")
}


@pytest.fixture(scope="module")
def fired(tmp_path_factory):
    """The rules that fire on each example. One repository holds them all, since that is far quicker,
    except for those of rules that look at the whole repository."""

    def scan(examples):
        root = tmp_path_factory.mktemp("examples")
        paths = {}
        for number, (rule, kind) in enumerate(examples):
            name = RULES[rule].example_file
            path = name.replace(".yml", f"{number}.yml") if name.startswith(".") else f"n{number}/{name}"
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(getattr(rule, kind))
            paths[path] = rule, kind
        snapshot = take_snapshot(root)
        assert {source.path for source in snapshot.in_scope} == set(paths)
        leads = find_leads(snapshot, build_index(snapshot))
        return {example: {lead.rule for lead in leads if lead.path == path} for path, example in paths.items()}

    alone = [rule for rule in EXAMPLES if "repository" in rule.lacks]
    found = scan([(rule, kind) for rule in EXAMPLES if rule not in alone for kind in ("matches", "ignores")])
    for kind in ("matches", "ignores"):
        found |= scan([(rule, kind) for rule in alone])
    return found


def test_each_rule_fires_on_its_matching_example(fired):
    assert [rule.id for rule in EXAMPLES if rule.id not in fired[rule, "matches"]] == []


def test_no_rule_fires_on_its_other_example(fired):
    assert [rule.id for rule in EXAMPLES if rule.id in fired[rule, "ignores"]] == []


def test_no_rule_fires_in_a_comment(leads_in):
    files = {}
    for language in languages().values():
        opening, closing = COMMENTS.get(language.name, ("// ", ""))
        lines = [line for rule in language.rules.values() for line in rule.matches.splitlines()]
        files[language.example_file] = "".join(f"{opening}{line}{closing}\n" for line in lines)
    files["index.php"] = "<?php\n" + files["index.php"]

    assert leads_in(files) == []


def test_each_flaw_has_a_rule_and_a_preset():
    assert {rule.flaw for rule in RULES} == set(flaws()) - {"unscanned"}
    assert {flaw.topic for flaw in flaws().values()} <= set(PRESETS)
