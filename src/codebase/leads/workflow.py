"""The checks of GitHub workflows that turn on their structure, and so read them as YAML."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

_EXPRESSION = re.compile(r"\$\{\{((?:[^'}$]|'[^']*+'){0,2000}+)\}\}")
_GROUP = re.compile(r"(\w*+)\(([^()]*+)\)")
_CONTEXT = re.compile(r"[a-z_][\w.*-]*")
_GIVEN = "_given"
"""Stands for a call or a parenthesis whose result an outsider controls."""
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


class _Contexts(NamedTuple):
    """Those that an outsider controls, and the variables that hold one."""

    pattern: re.Pattern[str]
    variables: frozenset[str] = frozenset()

    def within(self, owner: Mapping[str, Node]) -> "_Contexts":
        """With the `env` of a workflow, a job or a step laid over them."""
        own = {f"env.{name}": _EXPRESSION.findall(_value(value)) for name, value in _fields(owner.get("env")).items()}
        held = {name for name, expressions in own.items() if any(map(self.given_by, expressions))}
        return self._replace(variables=self.variables.difference(own) | held) if own else self

    def given_by(self, expression: str) -> bool:
        """Whether one can be the expression's result. One that is only tested cannot."""
        expression = re.sub(r"\[\s*'([\w-]+)'\s*\]", r".\1", expression.lower())
        expression = re.sub(r"'[^']*'", "0", re.sub(r"\[\s*(\d+|\*)\s*\]", ".*", expression))
        groups = 1
        while groups:
            expression, groups = _GROUP.subn(self._reduced, expression)
        return self._among_results(expression)

    def _reduced(self, group: re.Match[str]) -> str:
        return f" {_GIVEN} " if group[1] not in _TESTS and self._among_results(group[2]) else " 0 "

    def _among_results(self, flat: str) -> bool:
        options = (option.rpartition("&&")[2] for option in re.split(r"\|\||,", flat))
        names = (name for option in options if not re.search("[=!<>]", option) for name in _CONTEXT.findall(option))
        return any(name == _GIVEN or name in self.variables or self.pattern.fullmatch(name) for name in names)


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
    for step, contexts in _steps(workflow, _FREE_TEXT):
        inputs = _fields(step.get("with"))
        for script in step.get("run"), *map(inputs.get, _SCRIPT_INPUTS):
            yield from _expressions_giving(contexts, script, text)


def _untrusted_checkouts(workflow: Mapping[str, Node], text: str) -> Iterator[int]:
    """Where a workflow that holds secrets fetches the code of a pull request."""
    events = workflow.get("on")
    if _PRIVILEGED.isdisjoint([*_fields(events), *map(_value, [events, *_items(events)])]):
        return
    for step, contexts in _steps(workflow, _THEIR_CODE):
        if _value(step.get("uses")).lower().startswith("actions/checkout@"):
            ref = _fields(step.get("with")).get("ref")
            yield from _expressions_giving(contexts, ref, text)
            yield from (match.start() for match in _written("refs/pull/", ref, text))
        commands = _written(r"#.*|\bgh +pr +checkout\b", step.get("run"), text)
        yield from (match.start() for match in commands if not match[0].startswith("#"))


def _steps(workflow: Mapping[str, Node], pattern: re.Pattern[str]) -> Iterator[tuple[Mapping[str, Node], _Contexts]]:
    """Of each job, or of a composite action, each with the contexts as they stand there."""
    everywhere, seen = _Contexts(pattern).within(workflow), set()
    for job in map(_fields, [*_fields(workflow.get("jobs")).values(), workflow.get("runs")]):
        in_job = everywhere.within(job)
        # Anchors can repeat one list of steps in very many jobs.
        if (key := (job.get("steps"), in_job)) not in seen:
            seen.add(key)
            yield from ((step, in_job.within(step)) for step in map(_fields, dict.fromkeys(_items(job.get("steps")))))


def _expressions_giving(contexts: _Contexts, node: Node | None, text: str) -> Iterator[int]:
    """An expression is judged as YAML reads it, and pointed at as it is written."""
    written = [match.start() for match in _written(r"\$\{\{", node, text)]
    for number, expression in enumerate(_EXPRESSION.findall(_value(node))):
        if node and contexts.given_by(expression):
            yield written[number] if number < len(written) else node.start_mark.index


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
