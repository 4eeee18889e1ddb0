"""Keeping the passwords that an audit found out of what it shares. This masks more than is masked for the model."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, TypeVar

from pydantic import BaseModel

from ...findings import Finding, Fingerprint
from ...findings.finding import WITHHELD
from .masking import MASK, Candidate, candidates, is_secret, mask, mask_spans
from .patterns import Sign

Shared = TypeVar("Shared")

_CREDENTIAL_CWES = {f"CWE-{number}" for number in (259, 321, 798, 1391, 1392, 1393, 1394)}
_CREDENTIAL_TITLE = re.compile(
    r"(?i)\b(hard[ -]?coded|committed|embedded|default|static)\b.{0,40}"
    r"\b(pass(word|phrase)|secret|credential|key|token|pin)"
)
_NAMES_A_PASSWORD = re.compile(rb"(?i)(pass(w(or)?d|phrase)?|pwd|secret|key)\W+$")
_NO_PASSWORD = re.compile(r"(?i)(\w+[_ -])?(pass(w(or)?d)?|secret|key)\d?|true|false|null|none|required|str(ing)?")
_LITERAL = re.compile(
    rb"""(["'`])((?:\\.|(?!\1).){1,500}+)\1(\s*(?::|=>|\] *=))?|^[\w. -]+[:=] *([^\s"'`(]+)$""", re.MULTILINE
)
_NOT_PROSE = frozenset(
    {
        "id",
        "fingerprint",
        "path",
        "function",
        "cwe",
        "coverage",
        "model",
        "name",
        "revision",
        "repository",
        "diff",
        "since",
        "readings",
        "passages",
    }
)


def _is_about_a_credential(cwe: str | None, title: str) -> bool:
    return cwe in _CREDENTIAL_CWES or bool(_CREDENTIAL_TITLE.search(title))


def is_masked_id(name: str) -> bool:
    return name.startswith("m")


def shared_id(name: str, path: str, function: str | None, cwe: str | None, masked_quote: str) -> str:
    """An id is a hash of the real lines, which would confirm a guess at a password. This one is of the masked lines."""
    if MASK not in masked_quote or is_masked_id(name):
        return name
    identity = [path, function or "", cwe or "", "".join(masked_quote.split())]
    _, dash, number = name.partition("-")
    return f"m{hashlib.sha256(ascii(identity).encode()).hexdigest()[:11]}{dash}{number}"


def without_values(line: str, *, bare_values: bool) -> str:
    """With every value masked that a finding on this line could show to be a secret."""
    spans = [(found.start, found.end) for found in candidates(line, bare_values=True)]
    spans += [
        literal.span(2 if literal[2] else 4)
        for literal in _LITERAL.finditer(line.encode(errors="replace"))
        if literal[2] or bare_values or literal[4][:1].isdigit()
    ]
    return mask_spans(line, spans)


class Redactor:
    """Masks the secrets that these findings quote, wherever they are repeated, and any other that it recognises."""

    def __init__(self, findings: Iterable[Finding] = (), *, values: Iterable[str] = ()) -> None:
        quoted = [
            (place, found.value)
            for finding in findings
            for report in (finding, *finding.duplicates)
            for number, place in enumerate(filter(None, [*report.locations, report.guard]))
            for found in _quoted(place.quote or "", not number and _is_about_a_credential(report.cwe, report.title))
        ]
        self.values = {*values, *(value for _, value in quoted)}
        self._homes = {(place.path, place.function) for place, _ in quoted}

    @property
    def paths(self) -> set[str]:
        """The files with a secret that lanes were shown, so that digests of what they were shown depend on it."""
        return {path for path, _ in self._homes}

    def id_of(self, finding: Finding) -> str:
        if not finding.locations:
            return finding.id
        at = finding.locations[0]
        return shared_id(finding.id, at.path, at.function, finding.cwe, self._first_quote(finding))

    @staticmethod
    def quote(quote: str, cwe: str | None, title: str) -> str:
        """One finding's quote, whatever other findings there are."""
        return mask_spans(quote, _quoted(quote, _is_about_a_credential(cwe, title)))

    def text(self, text: str) -> str:
        text = mask(text, bare_values=False)
        return self._known.sub(MASK, text) if any(value in text for value in self.values) else text

    def line(self, line: str) -> str:
        """A line of source that no finding need quote."""
        return self.text(self.quote(line, None, ""))

    def __call__(self, shared: Shared) -> Shared:
        """A copy of a record, or of lists and dictionaries of them, with all its prose and quotes masked."""
        return self._redacted(shared)  # type: ignore[no-any-return]

    def _redacted(self, value: Any) -> Any:
        if type(value) is str:
            return self.text(value)
        if type(value) is list:
            return [self._redacted(item) for item in value]
        if isinstance(value, tuple) and hasattr(value, "_make"):
            return value._make(self._redacted(dict(zip(value._fields, value, strict=True))).values())  # type: ignore[attr-defined]
        if type(value) is dict:
            return {key: item if key == "path" else self._redacted(item) for key, item in value.items()}
        if isinstance(value, Finding) and value.locations:
            places = [
                place.model_copy(update={"quote": place.quote and self.quote(place.quote, *subject)})
                for number, place in enumerate(value.locations)
                for subject in [(None, "") if number else (value.cwe, value.title)]
            ]
            digests = {"id": self.id_of(value), "fingerprint": self._fingerprint(value)}
            value = value.model_copy(update={"locations": places} | digests)
        if isinstance(value, BaseModel):
            return value.model_copy(update={key: self._redacted(item) for key, item in value if key not in _NOT_PROSE})
        return value

    def _first_quote(self, finding: Finding) -> str:
        return self.text(self.quote(finding.locations[0].quote or "", finding.cwe, finding.title))

    def _fingerprint(self, finding: Finding) -> Fingerprint | None:
        """Seals differ from one machine to the next, so they stay only where nothing else shows a change."""
        if not (prints := finding.fingerprint):
            return None
        at, quote = finding.locations[0], self._first_quote(finding)
        if (at.path, at.function) in self._homes or quote != (at.quote or ""):
            return prints.model_copy(update={"code": [WITHHELD]})
        if WITHHELD in prints.code:
            return prints
        return prints.model_copy(update={"outline": [], "seals": prints.seals if MASK in quote else []})

    @cached_property
    def _known(self) -> re.Pattern[str]:
        """A plain word such as `admin` is masked only where it is given as a value, or prose would lose its sense."""
        values = sorted(self.values, key=len, reverse=True)
        words = "|".join(re.escape(value) for value in values if _is_plain(value)) or "(?!)"
        others = "|".join(re.escape(value) for value in values if not _is_plain(value)) or "(?!)"
        given = (
            r"""(?<=["'`(])|(?<=password )|(?<=password is )|(?<=password: )|(?<=secret )|(?<=key )|(?<=[\w)][=/:])"""
        )
        return re.compile(rf"""(?<![A-Za-z0-9])(?:{others})(?![A-Za-z0-9])|(?:{given})(?:{words})(?![\w/-])""")


def _is_plain(value: str) -> bool:
    return len(value) < 4 or (value.isalpha() and len(value) < 9)


def _quoted(quote: str, credential: bool) -> list[Candidate]:
    """The secrets in a quote. Where a finding says that it holds one and none is recognised, every literal is one."""
    content = quote.encode(errors="replace")
    secrets = [
        found
        for found in candidates(quote, bare_values=True)
        if (is_secret(found) or credential or _is_weak_password(found, content))
        and not (found.sign is Sign.SETTING and _is_variable(found, content, credential))
    ]
    return secrets if secrets or not credential or MASK in quote else list(_literals(content))


def _is_weak_password(found: Candidate, content: bytes) -> bool:
    named = _NAMES_A_PASSWORD.search(content[max(0, found.start - 30) : found.start])
    return bool(named) and found.value.isalnum() and not _NO_PASSWORD.fullmatch(found.value)


def _is_variable(found: Candidate, content: bytes, credential: bool) -> bool:
    """A quote may be code, where a word without quotes is no value."""
    in_a_call = b"(" in content[content.rfind(b"\n", 0, found.start) + 1 : found.start]
    return in_a_call or found.value.endswith((",", ";")) or not (credential or is_secret(found))


def _literals(content: bytes) -> Iterator[Candidate]:
    for literal in _LITERAL.finditer(content):
        if group := 4 if literal[4] else 0 if literal[3] and literal[3] != b":" else 2:
            if b" " in literal[group]:
                continue
            yield Candidate(*literal.span(group), literal[group].decode(errors="replace"), Sign.NAME)
