"""The rules in `rules/`, loaded a file at a time, so that an audit pays only for the languages that it meets."""

import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

from ..parsing.grammars import language_of
from .pattern import Pattern, PatternSet

FOLDER = Path(__file__).with_name("rules")
_REFERENCE = re.compile(r"%\{(\w+)\}")

Extent = Literal["match", "line", "call", "statement", "value", "rest", "function", "callees", "file", "repository"]
Conditions = Mapping[Extent, list[Pattern]]


@dataclass(frozen=True)
class Flaw:
    """A kind of flaw, in the words that a report uses for it whatever the language."""

    title: str
    description: str
    recommendation: str
    severity: str
    topic: str
    cwe: str | None = None


@dataclass(frozen=True, eq=False)
class Rule:
    """One way in which a flaw shows in code. docs/leads.md explains each field."""

    id: str
    flaw: str
    pattern: Pattern
    has: Conditions
    lacks: Conditions
    sanitisers: Pattern
    matches: str
    ignores: str
    value: Literal["next", "arguments", "receiver", "expression"] = "next"
    needs: Literal["input", "variable"] | None = None
    in_strings: bool = False
    before_write: bool = False
    check: str | None = None
    severity: str | None = None

    @property
    def follows_value(self) -> bool:
        return bool(self.needs) or "value" in self.has or "value" in self.lacks

    def allows(self, extent: Extent, occurs: Callable[[Pattern], bool]) -> bool:
        """Whether the conditions on `extent` are met, given a test of what occurs there."""
        return all(map(occurs, self.has.get(extent, ()))) and not any(map(occurs, self.lacks.get(extent, ())))


@dataclass(frozen=True, eq=False)
class Language:
    """A language, or a kind of file that is read as plain text."""

    name: str
    example_file: str
    files: Pattern
    scripts: Pattern
    comments: Pattern
    sources: Pattern
    handlers: Pattern
    trusted_parameters: Pattern
    sanitisers: Pattern
    lookups: Pattern
    modules: Pattern
    bare_names: Pattern
    aliases: Pattern
    grammars: Sequence[str] = ()

    @property
    def rules(self) -> Mapping[str, Rule]:
        return _rules(self.name)

    def rules_for(self, code: bytes) -> list[Rule]:
        """The few rules whose pattern occurs in `code`, found in one pass."""
        rules = list(self.rules.values())
        return [rules[number] for number in self._patterns.occurring_in(code)]

    @cached_property
    def _patterns(self) -> PatternSet:
        return PatternSet(rule.pattern for rule in self.rules.values())


@cache
def flaws() -> Mapping[str, Flaw]:
    files = sorted((FOLDER / "flaws").glob("*.toml"))
    return {name: Flaw(**table, topic=file.stem) for file in files for name, table in _read(file).items()}


@cache
def languages() -> Mapping[str, Language]:
    patterns = [field.name for field in fields(Language) if field.type is Pattern]
    return {
        name: Language(
            name,
            table["example_file"],
            grammars=table.get("grammars", ()),
            **{key: _pattern(table.get(key), name) for key in patterns},
        )
        for name, table in _read(FOLDER / "languages.toml").items()
    }


def language_for(path: str, text: str) -> Language | None:
    """None if no rule reads such a file."""
    if grammar := language_of(path, text):
        return language_parsed_by(grammar)
    name, opening = path.encode(), text[:200].encode()
    return next(
        (each for each in languages().values() if each.files.search(name) or each.scripts.search(opening)), None
    )


def language_parsed_by(grammar: str) -> Language | None:
    return next((language for language in languages().values() if grammar in language.grammars), None)


@cache
def _rules(language: str) -> dict[str, Rule]:
    files = sorted([*FOLDER.glob(f"{language}.toml"), *FOLDER.glob(f"{language}/*.toml")])
    rules = [_rule(language, name, table) for file in files for name, table in _read(file).items()]
    if languages()[language].grammars:
        rules += [_rule("code", name, table) for name, table in _read(FOLDER / "code.toml").items()]
    return {rule.id: rule for rule in rules}


def _rule(language: str, name: str, table: dict[str, Any]) -> Rule:
    def conditions(key: str) -> Conditions:
        return {
            extent: [_pattern(text, language) for text in ([texts] if isinstance(texts, str) else texts)]
            for extent, texts in table.get(key, {}).items()
        }

    compiled = {key: _pattern(table.get(key), language) for key in ("pattern", "sanitisers")}
    given: dict[str, Any] = {"flaw": name} | table | compiled | {key: conditions(key) for key in ("has", "lacks")}
    return Rule(id=f"{language}/{name}", **given)


def _pattern(text: str | None, language: str) -> Pattern:
    """`%{name}` stands for an entry of words.toml, or of the language's own table."""

    def expand(reference: re.Match[str]) -> str:
        words = _read(FOLDER / "words.toml") | _read(FOLDER / "languages.toml").get(language, {})
        return f"(?:{_REFERENCE.sub(expand, words[reference[1]])})"

    return Pattern(_REFERENCE.sub(expand, text or ""))


@cache
def _read(file: Path) -> dict[str, Any]:
    return tomllib.loads(file.read_text(encoding="utf-8"))
