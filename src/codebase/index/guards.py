"""The checks that stand between a caller and a function's work: its own, its classes', and those in its body.

They are known by name and shape, not proven. They show where siblings differ.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from posixpath import commonpath
from typing import TYPE_CHECKING

from .definitions import Definition

if TYPE_CHECKING:
    from ..repository import Source
    from .index import Index

READ_ONLY = "read-only"
MAX_BODY_CHECKS = 4
MAX_CHECK_CHARS = 90

_SECURITY = (
    r"auth(?!or(?!i[sz]))|perm(?:ission|it|s?\b|s?_)|login|logged|sign(?:ed)?_?in|role|access|admin|staff|superuser"
    r"|csrf|acl|guard|secur|polic|throttl|rate_?limit|anonymous|owner|scopes?\b|restrict|current_?user"
)
_SECURE = re.compile(_SECURITY, re.IGNORECASE)
_GATE = re.compile(
    r"perm(?:ission|s)|auth(?:enticat|ori[sz]|_?required)|login|access|csrf|passes|decorators$", re.IGNORECASE
)
_NAME = re.compile(r"[@#\[\s]*([\w.:]*)")
_NO_CHECK = re.compile(
    r"""(?:\w+(?:\.|::))*(?:
        (?:http|api_)?(?:get|post|put|patch|delete|head|options|request|route|all|path|websocket)(?:mapping)?
        | \w*(?:controller|mapping|schema|swagger|openapi)\w* | register\w* | (?-i:Api[A-Z]\w*) | action | api_view
        | produces | consumes | response\w* | operation | tags? | inject\w* | singleton | component | service | slf4j
        | (?:static|class|abstract)method | override | wraps | coroutine | option | argument | command | group | task
        | type | field | derive | cfg\w* | program | instruction | entry_point | view | \w*constructor
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_SETTING = re.compile(r"^\s+(?:[\w<>?\[\]]+ )*\$?(\w+)(?:: [^=\n]+)? = (\[[^\]]*\]|\([^)]*\)|.*)", re.MULTILINE)
_HOOK = re.compile(r"_*(?:(?:check|has|verify|require|get)_?(?:access|permissions?)|authori[sz]e|test_func)")
_INJECTED = re.compile(r"\b(?:Depends|Security)\([\w.]+|@(?:AuthenticationPrincipal|Auth|CurrentUser)\b")
_ACCOUNTS = re.compile(r"\bContext<(?:'\w+, ?)*(\w+)")
_CONSTRAINT = re.compile(r"\b(?:has_one|constraint|address) = .*?(?= @|, \w+(?: =|,|\)\])|\)\]|$)")
_SIGNER = re.compile(r"\b(\w+): Signer<")
_CAPABILITY = re.compile(r": &(?:mut )?(\w*Cap(?:ability)?)\b")
_VIEW = re.compile(r" (?:view|pure)\b")
_CALL = re.compile(r"(?<![\w$])([\w$]+)[!?]?\(")
_CHECKING = re.compile(
    r"_*(?:(?:check|require|assert|ensure|verify|validate|has|is|can|must)(?!_?secure\b)\w*?"
    rf"(?:{_SECURITY}|sender|signer|manager|paused|allowed)\w*"
    r"|(?:get|fetch)_?(?:current|authenticated|logged_?in)_?user\w*"
    r"|only\w+|authori[sz]e\w*|authenticate\w*|restrict|can_?(?:view|read|edit|manage|modify|write|delete|update)\w*)",
    re.IGNORECASE,
)
_CALLER = r"(?:msg\.sender|_msgSender\(\)|tx\.origin|info\.sender|(?:\w+::)?address_of\(\w+\)|get_caller_address\(\))"
_OPERAND = r"[@\w.:]+(?:\([\w.]*\))?"
_COMPARISON = re.compile(rf"{_CALLER} [!=]= {_OPERAND}|(?<![@\w.:]){_OPERAND} [!=]= {_CALLER}")


class Guards:
    def __init__(self, index: "Index", sources: Mapping[str, "Source"]) -> None:
        self._index, self._sources = index, sources
        self._of_class = cache(self._read_class)
        self._of_function = cache(self._read_function)
        self._declared_by = cache(self._read_declarations)

    def of(self, function: Definition, through: Definition | None = None) -> tuple[str, ...]:
        """The outermost first. `through` is the subclass by which an inherited method is reached."""
        if function.is_class:
            return self._of_class(function)
        owner = through or function.parent
        inherited = self._of_class(owner) if owner and owner.is_class else ()
        return tuple(dict.fromkeys([*inherited, *self._of_function(function)]))

    def _read_class(self, owner: Definition) -> tuple[str, ...]:
        nearest: dict[str, str] = {}
        for ancestor in self._index.lineage(owner):
            nearest = self._declared_by(ancestor) | nearest
        return tuple(nearest.values())

    def _read_declarations(self, owner: Definition) -> dict[str, str]:
        """What one class says, by the name under which a subclass overrules it."""
        found = {guard: guard for guard in _checks(owner.guards)}
        if owner.kind == "contract" or _is_gate(owner.name):  # whose name stands for all that it does
            return found
        bases = owner.signature.partition(owner.name)[2]
        found |= {base: base for base in re.findall(r"\w+", bases) if _is_gate(base)}
        members = self._index.members(owner)
        found |= {hook.name: hook.qualified for hook in members if _HOOK.fullmatch(hook.name) and not hook.entry}
        heading = self._text(owner, members[0].start_line - 1 if members else owner.end_line)
        for name, value in _SETTING.findall(heading):
            if _GATE.search(name) and "Field(" not in value:
                found[name] = f"{name} = {' '.join(value.partition(' #')[0].split())}"[:MAX_CHECK_CHARS]
        return found

    def _read_function(self, function: Definition) -> tuple[str, ...]:
        declared = [_shortened(guard) for guard in _checks(function.guards, function.entry)]
        if "#[view]" in function.guards or (function.path.endswith(".sol") and _VIEW.search(function.signature)):
            declared.append(READ_ONLY)
        injected = (found + ")" * ("(" in found) for found in _INJECTED.findall(function.signature))
        held = _CAPABILITY.findall(function.signature) if function.path.endswith(".move") else []
        return (
            *declared,
            *filter(_SECURE.search, injected),
            *held,
            *self._accounts(function),
            *self._in_body(function),
        )

    def _accounts(self, function: Definition) -> Iterator[str]:
        """An Anchor instruction's checks stand in the struct of its accounts."""
        named = _ACCOUNTS.search(function.signature)
        if structs := named and [found for found in self._index.find(named[1]) if found.kind == "struct"]:
            accounts = max(structs, key=lambda struct: len(commonpath([struct.path, function.path])))
            yield from (f"{name}: Signer" for name in _SIGNER.findall(self._text(accounts, accounts.end_line)))
            for guard in accounts.guards:
                yield from (f"{guard.partition(':')[0]}: {check.strip()}" for check in _CONSTRAINT.findall(guard))

    def _in_body(self, function: Definition) -> list[str]:
        body = self._text(function, function.end_line)
        called = (name for name in dict.fromkeys(_CALL.findall(body)) if name != function.name)
        own = " ".join(function.guards)
        checks = [f"{name}()" for name in called if _is_check(name) and name not in own]
        if "sender" in body or "Sender" in body or "address" in body or "origin" in body:
            checks += _COMPARISON.findall(body)
        return [f"in body: {check[:MAX_CHECK_CHARS]}" for check in dict.fromkeys(checks)][:MAX_BODY_CHECKS]

    def _text(self, definition: Definition, end: int) -> str:
        source = self._sources.get(definition.path)
        lines = source.lines[definition.line - 1 : end] if source else []
        return "\n".join(line[:400] for line in lines if not line.lstrip().startswith(("//", "# ", "* ", "/*")))


@cache
def _is_check(name: str) -> bool:
    return len(name) < MAX_CHECK_CHARS and bool(_CHECKING.fullmatch(name))


def _is_gate(base: str) -> bool:
    return base.endswith(("Mixin", "Required")) and bool(_GATE.search(base))


def _shortened(guard: str) -> str:
    return guard if len(guard) <= MAX_CHECK_CHARS else f"{guard[:MAX_CHECK_CHARS]}…"


def _checks(guards: tuple[str, ...], entry: str = "") -> Iterator[str]:
    """Less what only routes or documents. A route's decorator is kept for its arguments, if they name a check."""
    for guard in guards:
        name = found[1] if (found := _NAME.match(guard)) else ""
        if guard != entry and not (guard.startswith(("@", "#[", "[")) and _NO_CHECK.fullmatch(name)):
            yield guard
        else:
            options = re.findall(r"\b(\w+)=(\[[^\]]*\]|[\w.]+)", guard)
            yield from (f"{option}={value}" for option, value in options if _SECURE.search(option + value))
