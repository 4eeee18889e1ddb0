"""The checks of GitHub workflows that turn on their structure, and so read them as YAML."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

_EXPRESSION = re.compile(r"\$\{\{((?:[^'}]|'[^']*+'){0,2000}+)\}\}")
_GROUP = re.compile(r"(\w*+)\(([^()]*+)\)")
_CONTEXT = re.compile(r"[a-z_][\w.*-]*")
_TESTS = ("contains", "startswith", "endswith", "hashfiles")
_FREE_TEXT = re.compile(
    r"""github\.head_ref | github(\.event(\.(
        (issue | pull_request | discussion) (\.(title | body))? | (comment | review | review_comment) (\.body)?
        | pull_request\.head (\.(ref | label | repo\.(default_branch | description | homepage)))?
        | workflow_run (\.(head_branch | display_title | pull_requests\.\*\.head\.ref))?
        | (workflow_run\.)? (head_commit | commits(\.\*)?) (\.(message | (author | committer) (\.(name | email))?))?
        | pages\.\*\.(page_name | title)
    ))?)?""",
    re.VERBOSE,
)
_THEIR_CODE = re.compile(
    r"github\.(head_ref|event\.(pull_request\.(head\.(sha|ref)|merge_commit_sha)|workflow_run\.head_\w+(\.id)?))"
)
_PRIVILEGED = frozenset({"pull_request_target", "workflow_run", "issue_comment"})
_SCRIPT_INPUTS = ("script", "inlinescript", "run", "command")


class _Step(NamedTuple):
    fields: Mapping[str, Node]
    environments: list[Mapping[str, Node]]
    """Its own, its job's and the workflow's."""


def checked_lines(text: str, checks: Iterable[str]) -> dict[str, list[int]] | None:
    """The lines at which each of the named checks fails, or None if the text is not YAML."""
    try:
        workflow = _fields(yaml.compose(text, yaml.SafeLoader))
    except (yaml.YAMLError, RecursionError):
        return None
    breaks = [match.start() for match in re.finditer("\n", text)]
    known = {"script_injections": _script_injections, "untrusted_checkouts": _untrusted_checkouts}
    return {name: sorted({bisect_left(breaks, at) + 1 for at in known[name](workflow, text)}) for name in checks}


def _script_injections(workflow: Mapping[str, Node], text: str) -> Iterator[int]:
    """Expressions that paste an outsider's text into a script."""
    for step in _steps(workflow):
        inputs = _fields(step.fields.get("with"))
        for script in step.fields.get("run"), *map(inputs.get, _SCRIPT_INPUTS):
            yield from _expressions_giving(_FREE_TEXT, script, step, text)


def _untrusted_checkouts(workflow: Mapping[str, Node], text: str) -> Iterator[int]:
    """Where a workflow that holds secrets fetches the code of a pull request."""
    events = workflow.get("on")
    if _PRIVILEGED.isdisjoint([*_fields(events), *map(_value, [events, *_items(events)])]):
        return
    for step in _steps(workflow):
        if _value(step.fields.get("uses")).lower().startswith("actions/checkout@"):
            ref = _fields(step.fields.get("with")).get("ref")
            yield from _expressions_giving(_THEIR_CODE, ref, step, text)
            yield from (match.start() for match in _written("refs/pull/", ref, text))
        commands = _written(r"#.*|\bgh +pr +checkout\b", step.fields.get("run"), text)
        yield from (match.start() for match in commands if not match[0].startswith("#"))


def _steps(workflow: Mapping[str, Node]) -> Iterator[_Step]:
    """Of each job, or of a composite action. What an anchor repeats is given once."""
    seen = set()
    for job in map(_fields, dict.fromkeys([*_fields(workflow.get("jobs")).values(), workflow.get("runs")])):
        for node in _items(job.get("steps")):
            if (key := (node, job.get("env"))) not in seen:
                seen.add(key)
                step = _fields(node)
                yield _Step(step, [_fields(owner.get("env")) for owner in (step, job, workflow)])


def _expressions_giving(contexts: re.Pattern[str], node: Node | None, step: _Step, text: str) -> Iterator[int]:
    """An expression is judged as YAML reads it, and pointed at as it is written."""
    written = [match.start() for match in _written(r"\$\{\{", node, text)]
    for number, expression in enumerate(_EXPRESSION.findall(_value(node))):
        if node and _gives(contexts, expression, step.environments):
            yield written[number] if number < len(written) else node.start_mark.index


def _gives(contexts: re.Pattern[str], expression: str, environments: list[Mapping[str, Node]]) -> bool:
    """Whether one of the contexts can be the result. One that is only tested cannot."""

    def holds(name: str) -> bool:
        variable = name.removeprefix("env.")
        for depth, environment in enumerate(environments if variable != name else ()):
            if variable in environment:
                values = _EXPRESSION.findall(_value(environment[variable]))
                return any(_gives(contexts, value, environments[depth + 1 :]) for value in values)
        return name == "_given" or bool(contexts.fullmatch(name))

    def results(flat: str) -> bool:
        options = (option.rpartition("&&")[2] for option in re.split(r"\|\||,", flat))
        return any(holds(name) for each in options if not re.search("[=!<>]", each) for name in _CONTEXT.findall(each))

    expression = re.sub(r"\[\s*'([\w-]+)'\s*\]", r".\1", expression.lower())
    expression = re.sub(r"'[^']*'", "0", re.sub(r"\[\s*(\d+|\*)\s*\]", ".*", expression))
    groups = 1
    while groups:
        expression, groups = _GROUP.subn(
            lambda group: " _given " if group[1] not in _TESTS and results(group[2]) else " 0 ", expression
        )
    return results(expression)


def _written(pattern: str, node: Node | None, text: str) -> Iterator[re.Match[str]]:
    if isinstance(node, ScalarNode):
        yield from re.compile(pattern).finditer(text, node.start_mark.index, node.end_mark.index)


def _fields(node: Node | None) -> dict[str, Node]:
    """GitHub ignores the case of inputs and variables."""
    return {_value(key).lower(): value for key, value in node.value} if isinstance(node, MappingNode) else {}


def _items(node: Node | None) -> list[Node]:
    return node.value if isinstance(node, SequenceNode) else []


def _value(node: Node | None) -> str:
    return node.value if isinstance(node, ScalarNode) else ""
