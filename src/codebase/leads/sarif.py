"""Another analyzer's results, read from SARIF 2.1.0 as leads."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Set
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import unquote

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from ...common.errors import SetupError
from ...findings import Severity
from ..repository import Snapshot, Source, Standing, read_user_file
from .lead import Lead
from .rulebook import flaws

MAX_TITLE_CHARS = 200
MAX_TEXT_CHARS = 2_000
_BY_LEVEL = {"error": Severity.HIGH, "note": Severity.LOW, "none": Severity.INFO}
_BY_SCORE = {9.0: Severity.CRITICAL, 7.0: Severity.HIGH, 4.0: Severity.MEDIUM, 0.1: Severity.LOW}
_SLOT = re.compile(r"\{\w*\}")

_Level = Annotated[Literal["", "none", "note", "warning", "error"], BeforeValidator(lambda v: str(v).strip().lower())]


class _Object(BaseModel):
    """The part of a SARIF object that a lead needs."""

    model_config = ConfigDict(alias_generator=to_camel, defer_build=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: object) -> object:
        """Some analyzers write null for what they leave out."""
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data


def _optional(kind: type) -> Any:
    return Field(default_factory=kind)


class _Message(_Object):
    text: str = ""
    markdown: str = ""
    id: str = ""
    arguments: list[str] = []


class _Component(_Object):
    name: str = ""
    index: int = -1


class _Reference(_Object):
    id: str = ""
    index: int = -1
    tool_component: _Component = _optional(_Component)


class _Relationship(_Object):
    target: _Reference


class _Configuration(_Object):
    level: _Level = ""


class _Rule(_Object):
    id: str = ""
    short_description: _Message = _optional(_Message)
    full_description: _Message = _optional(_Message)
    help: _Message = _optional(_Message)
    message_strings: dict[str, _Message] = {}
    default_configuration: _Configuration = _optional(_Configuration)
    relationships: list[_Relationship] = []
    properties: dict[str, Any] = {}


class _Driver(_Object):
    name: str = ""
    rules: list[_Rule] = []


class _Tool(_Object):
    driver: _Driver = _optional(_Driver)
    extensions: list[_Driver] = []


class _File(_Object):
    uri: str = ""
    uri_base_id: str = ""
    index: int = -1


class _Artifact(_Object):
    location: _File = _optional(_File)


class _Region(_Object):
    start_line: int = 0
    end_line: int = 0
    char_offset: int = 0


class _PhysicalLocation(_Object):
    artifact_location: _File = _optional(_File)
    region: _Region = _optional(_Region)


class _Location(_Object):
    physical_location: _PhysicalLocation = _optional(_PhysicalLocation)


class _Result(_Object):
    rule_id: str = ""
    rule_index: int = -1
    rule: _Reference = _optional(_Reference)
    kind: str = "fail"
    baseline_state: str = ""
    level: _Level = ""
    message: _Message = _optional(_Message)
    locations: list[_Location] = []
    taxa: list[_Reference] = []
    properties: dict[str, Any] = {}


class _Run(_Object):
    tool: _Tool = _optional(_Tool)
    results: list[_Result] = []
    artifacts: list[_Artifact] = []
    original_uri_base_ids: dict[str, _File] = {}


class _Log(_Object):
    runs: list[_Run]


def read_sarif(path: Path, snapshot: Snapshot) -> list[Lead]:
    """The results that lie in the scope. Raises SetupError if the file is not SARIF, or is about other code."""
    try:
        log = _Log.model_validate_json(read_user_file(path, "leads file"))
    except ValidationError as error:
        first = error.errors()[0]
        problem = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
        raise SetupError(f"{path} is not SARIF 2.1.0 ({problem}). Have the analyzer write that format.") from None

    placed = [
        (run, result, result.locations[0].physical_location)
        for run in log.runs
        for result in run.results
        if result.locations and result.kind not in ("pass", "notApplicable") and result.baseline_state != "absent"
    ]
    names = [_file_name(run, place.artifact_location) for run, _, place in placed]
    paths = _repository_paths(set(names), {*snapshot.sources, *snapshot.ignored})
    if any(names) and not paths and not any(map(snapshot.get, names)):
        raise SetupError(
            f"No result in {path} names a file of {snapshot.root} (one names {max(names)!r}). "
            "Run the analyzer from the root of this repository."
        )
    rules = {id(run): _rules_by_id(run) for run in log.runs}
    return [
        _lead(result, _rule(run, result, rules[id(run)]), source, place.region)
        for (run, result, place), name in zip(placed, names, strict=True)
        if (source := snapshot.sources.get(paths.get(name, ""))) and source.standing is Standing.IN_SCOPE
    ]


def _file_name(run: _Run, file: _File) -> str:
    """The path on the analyzer's machine, as far as the log gives it."""
    if not file.uri and 0 <= file.index < len(run.artifacts):
        file = run.artifacts[file.index].location
    uri, bases = file.uri, dict(run.original_uri_base_ids)
    while (base := bases.pop(file.uri_base_id, None)) and not uri.startswith(("/", "file:")):
        uri, file = posixpath.join(base.uri, uri), base
    return uri and posixpath.normpath(unquote(uri.removeprefix("file:")).replace("\\", "/")).lstrip("/")


def _repository_paths(names: Set[str], known: Set[str]) -> dict[str, str]:
    """Our path for each name. The analyzer may have run on another machine, or in a subfolder: the
    difference between its root and ours is taken to be the one that explains the most names."""
    shifts = [((prefix, ""), name, rest) for name in names for prefix, rest in _splits(name) if rest in known]
    shifts += [
        (("", prefix), rest, path) for path in known for prefix, rest in _splits(path) if prefix and rest in names
    ]
    votes = Counter(shift for shift, _, _ in shifts)
    best = min(votes, key=lambda shift: (-votes[shift], len("".join(shift)), shift), default=None)
    return {name: path for shift, name, path in shifts if shift == best} | {name: name for name in names & known}


def _splits(path: str) -> Iterator[tuple[str, str]]:
    for start in (0, *(slash.end() for slash in re.finditer("/", path[:4096]))):
        yield path[:start], path[start:]


def _rules_by_id(run: _Run) -> dict[str, _Rule]:
    return {rule.id: rule for driver in (*run.tool.extensions, run.tool.driver) for rule in driver.rules}


def _rule(run: _Run, result: _Result, by_id: dict[str, _Rule]) -> _Rule:
    if (name := result.rule_id or result.rule.id) in by_id:
        return by_id[name]
    extension, index = result.rule.tool_component.index, max(result.rule_index, result.rule.index)
    rules = (run.tool.extensions[extension] if 0 <= extension < len(run.tool.extensions) else run.tool.driver).rules
    return rules[index] if 0 <= index < len(rules) else _Rule(id=name or run.tool.driver.name)


def _lead(result: _Result, rule: _Rule, source: Source, region: _Region) -> Lead:
    last = max(1, source.line_count)
    start = min(last, max(1, region.start_line or source.text.count("\n", 0, max(0, region.char_offset)) + 1))
    message = _message(result.message, rule) or rule.full_description.text
    # Some analyzers describe a rule by the template of its messages.
    summary = "" if _SLOT.search(rule.short_description.text) else rule.short_description.text.strip()
    title = (summary or message.strip() or rule.id or "Analyzer result").partition("\n")[0]
    cwe = _cwe(result, rule)
    return Lead(
        path=source.path,
        start_line=start,
        end_line=min(last, max(start, region.end_line)),
        rule=rule.id[:MAX_TITLE_CHARS] or "sarif",
        title=title[:MAX_TITLE_CHARS],
        description=(message or title)[:MAX_TEXT_CHARS],
        recommendation="" if rule.help == rule.short_description else rule.help.text[:MAX_TEXT_CHARS],
        severity=_severity(result, rule),
        cwe=cwe,
        topic=_topic(cwe, source.path),
    )


def _message(message: _Message, rule: _Rule) -> str:
    text = message.text or message.markdown or rule.message_strings.get(message.id, message).text
    arguments = {f"{{{number}}}": argument[:MAX_TEXT_CHARS] for number, argument in enumerate(message.arguments)}
    return re.sub(r"\{\d+\}", lambda slot: arguments.get(slot[0], slot[0]), text[:MAX_TEXT_CHARS])


def _severity(result: _Result, rule: _Rule) -> Severity:
    stated = str((rule.properties | result.properties).get("security-severity", "")).lower()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", stated):
        return next((severity for floor, severity in _BY_SCORE.items() if float(stated) >= floor), Severity.INFO)
    if stated in list(Severity):
        return Severity(stated)
    # A rule that states this and no score is a linter's: "error" means that it fails a build, whatever the harm.
    if rule.properties.get("problem.severity") == "error":
        return Severity.MEDIUM
    return _BY_LEVEL.get(result.level or rule.default_configuration.level, Severity.MEDIUM)


def _cwe(result: _Result, rule: _Rule) -> str | None:
    """Analyzers give it as a taxon, a tag (`external/cwe/cwe-089`, `CWE-89: ...`), a property or a reference."""
    taxa = [*result.taxa, *(relationship.target for relationship in rule.relationships)]
    mentions = [f"{taxon.tool_component.name}-{taxon.id}" for taxon in taxa]
    mentions += [f"cwe-{owner.properties.get('cwe')} {owner.properties.get('tags')}" for owner in (result, rule)]
    found = re.search(
        r"(?i)\bcwe[-_: ]?0*([1-9][0-9]{0,3})\b", " ".join([*mentions, rule.id, rule.full_description.text])
    )
    return found and f"CWE-{found[1]}"


def _topic(cwe: str | None, path: str) -> str:
    """The CWE's preset, where our own flaws agree on one. A CWE says too little about a contract."""
    topics = {flaw.topic for flaw in flaws().values() if cwe and flaw.cwe == cwe}
    return topics.pop() if len(topics) == 1 and not path.endswith(".sol") else ""
