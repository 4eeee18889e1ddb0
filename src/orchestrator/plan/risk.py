"""How much each file deserves an auditor's attention. It decides the order and depth of reading, never the scope."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from posixpath import dirname
from weakref import WeakKeyDictionary

from ...codebase.index import Definition, Index, is_served
from ...codebase.repository import Source, claims_to_be_generated, is_code
from ...codebase.workspace import Workspace

PLAIN_CODE = 1.0
"""The risk of product code that shows no sign of danger. Whatever only supports the product stands below it."""

LEAD_WEIGHTS = 3, 2, 1, 0.25, 0
"""By severity, the worst first."""

INDIRECT_WEIGHT = 0.125
"""Of an export, a command or a callback, against a handler of requests."""
REACHED_WEIGHTS = 0.25, 0.125
"""Of a function that is one call or two away from such a handler."""

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SENSITIVE = re.compile(
    r"""(
        o?auth[nz]? | authenticat\w+ | authori[sz]\w+ | login | signin | signup | session | token | passw(or)?d
        | permission | acl | admin | security | saml | sso | sasl | ldap | jwt | csrf | cors | cookie | (en|de)?crypto?
        | upload | download | attachment | webhook | redirect | saniti[sz]\w+ | (de|un)seriali[sz]\w+ | multipart
        | parser? | decoder? | proto(col)? | packet | exec | payment | refund | withdraw
        | controller | route | router | endpoint | middleware | api | rpc | server
    )s?""",
    re.VERBOSE,
)
_SUPPORT = re.compile(
    r"""^(scripts?|tools|contrib|hack|deploy(ments?)?|buildsrc|\.\w+)/
    | (^|/)(examples?|samples?|demos?|bench(es|marks?)?|jmh|(\w+_)?migrations?|migrate|seeds?|[\w-]*docs)/
    | (^|/)test[^/]*$ | ^hardhat | \.config\.[cm]?[jt]s$""",
    re.VERBOSE | re.IGNORECASE,
)
_BROWSER = re.compile(r"\.([jt]sx|vue|svelte)$|(^|/)(static|assets|public)/.*\.[jt]s$")
_LICENCE = re.compile(r"(^|/)(libs?|extern(als?)?)/[^/]+/(licen[cs]e|copying)[^/]*$", re.IGNORECASE)

_known: WeakKeyDictionary[Workspace, Mapping[str, float]] = WeakKeyDictionary()


def risks(workspace: Workspace) -> Mapping[str, float]:
    """For each file in scope. They are worked out once, and kept as long as the workspace."""
    if workspace not in _known:
        _known[workspace] = _weigh(workspace)
    return _known[workspace]


def _weigh(workspace: Workspace) -> dict[str, float]:
    """Every sign has a ceiling, so that no noisy rule or long file can take the lead alone."""
    leads = defaultdict[str, dict[str | None, float]](dict)
    for lead in workspace.leads:
        worst = leads[lead.path]
        worst[lead.cwe] = max(worst.get(lead.cwe, 0), LEAD_WEIGHTS[lead.severity.rank])
    entries = _exposure(workspace.index)
    borrowed = tuple(f"{dirname(path)}/" for path in workspace.snapshot.sources if _LICENCE.search(path))

    def risk(source: Source) -> float:
        path, functions = source.path, workspace.index.functions(source.path)
        flagged = min(3, sum(leads[path].values()))
        if not (functions or is_code(path)) or _only_declares(source, functions):
            return 0.2 + flagged / 2
        signs = PLAIN_CODE + flagged + min(3, entries[path] ** 0.5) + _sensitivity(path, functions)
        if _SUPPORT.search(path) or path.startswith(borrowed) or claims_to_be_generated(source.text):
            return signs / 8
        return max(PLAIN_CODE, signs / 2) if _BROWSER.search(path) and entries[path] < 1 else signs

    return {source.path: risk(source) for source in workspace.snapshot.in_scope}


def _exposure(index: Index) -> dict[str, float]:
    """For each file, its entry points, and a share for each function that a request reaches within a few calls."""
    exposure = defaultdict[str, float](float)
    for entry in index.entry_points:
        exposure[entry.path] += 1 if is_served(entry.entry) else INDIRECT_WEIGHT
    layer = {entry for entry in index.entry_points if is_served(entry.entry)}
    seen = set(layer)
    for weight in REACHED_WEIGHTS:
        edges = (edge for function in layer for edge in index.callees(function))
        layer = {edge.callee for edge in edges if edge.certainty == "resolved"} - seen
        seen |= layer
        for path, count in Counter(function.path for function in layer).items():
            exposure[path] += weight * count
    return exposure


def _sensitivity(path: str, functions: Sequence[Definition]) -> float:
    """From 0 to 4, by names. They tell where outsiders get in even when the index knows none of the framework."""
    folder, _, name = path.rpartition("/")
    named = sum(_is_sensitive(function.name) for function in functions)
    return float(_is_sensitive(folder) + _is_sensitive(name.partition(".")[0]) + min(2, named**0.5 / 1.5))


@lru_cache(maxsize=50_000)
def _is_sensitive(name: str) -> bool:
    return any(_SENSITIVE.fullmatch(word.lower()) for word in _WORD.findall(name))


def _only_declares(source: Source, functions: Sequence[Definition]) -> bool:
    """Whether it is a header or an interface, with no function's body."""
    return source.path.endswith((".h", ".hpp", ".d.ts", ".sol")) and not any(
        "}" in source.lines[function.end_line - 1] for function in functions
    )
