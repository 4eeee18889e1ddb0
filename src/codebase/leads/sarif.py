"""Another analyzer's results, read from SARIF 2.1.0 as leads."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from pydantic import ValidationError

from ...common.errors import SetupError
from ...findings import Severity
from ..repository import Snapshot, Source, read_user_file
from ..secrets import mask
from .lead import Lead
from .roots import Mention, Roots
from .rulebook import flaws
from .sarif_log import File, Log, Message, PhysicalLocation, Region, Result, Rule, Run

MAX_TITLE_CHARS = 200
MAX_TEXT_CHARS = 2_000
_BY_LEVEL = {"error": Severity.HIGH, "note": Severity.LOW, "none": Severity.INFO}
_BY_SCORE = {9.0: Severity.CRITICAL, 7.0: Severity.HIGH, 4.0: Severity.MEDIUM, 0.1: Severity.LOW}
_SLOT = re.compile(r"\{\w*\}")


@dataclass
class Imported:
    leads: list[Lead] = field(default_factory=list)
    dropped: dict[str, list[str]] = field(default_factory=dict)
    """The results that are no leads, each as its rule and place, by reason."""

    def drop(self, reason: str, rule: str, path: str, line: int) -> None:
        place = f" at {path[:MAX_TITLE_CHARS]}{f':{line}' if line > 0 else ''}" if path else ""
        self.dropped.setdefault(reason, []).append(f"{rule[:MAX_TITLE_CHARS]}{place}")

    def dropped_from(self, kept: Iterable[Lead]) -> dict[str, list[str]]:
        """With the leads that were not `kept`, since the change under audit does not touch their code."""
        whole = Imported(dropped={reason: [*results] for reason, results in self.dropped.items()})
        for lead in sorted(set(self.leads).difference(kept), key=lambda lead: (lead.path, lead.start_line, lead.rule)):
            whole.drop("unchanged", lead.rule, lead.path, lead.start_line)
        return whole.dropped


def read_sarif(files: Iterable[Path], snapshot: Snapshot) -> Imported:
    """Each result as a lead, or else as dropped. Raises SetupError if a file is not SARIF, or is about other code."""
    imported = Imported()
    roots = cache(partial(Roots, snapshot))
    for file in dict.fromkeys(files):
        placed = [each for run in _read(file).runs for each in _placed(run, roots())]
        names = [each.mention.name for each in placed]
        if any(names) and not any(each.paths for each in placed):
            raise SetupError(
                f"No result in {file} names a file of {snapshot.root} (one names {max(names)!r}). "
                "Run the analyzer from the root of this repository."
            )
        for result, rule, region, mention, paths in placed:
            path = min(paths) if len(paths) == 1 else mention.name
            source = snapshot.sources.get(path)
            if not mention.name:
                reason = "names no file"
            elif len(paths) != 1:
                reason = "several files have its name" if paths else "no such file here"
            else:
                reason = roots().why_left_out(path) or ("" if source and source.text.strip() else "empty file")
            if source and not reason:
                imported.leads.append(_lead(result, rule, source, region))
            else:
                imported.drop(reason, rule.id or "sarif", path, mention.line)
    return Imported(list(dict.fromkeys(imported.leads)), imported.dropped)


class _Placed(NamedTuple):
    result: Result
    rule: Rule
    region: Region
    mention: Mention
    paths: set[str]


def _read(path: Path) -> Log:
    try:
        return Log.model_validate_json(read_user_file(path, "leads file"))
    except ValidationError as error:
        first = error.errors()[0]
        problem = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
        raise SetupError(f"{path} is not SARIF 2.1.0 ({problem}). Have the analyzer write that format.") from None


def _placed(run: Run, roots: Roots) -> Iterator[_Placed]:
    """The results that state a problem. A run has a root of its own, and one more for each base that it names."""
    rules, by_root = _rules_by_id(run), defaultdict(list)
    for result in run.results:
        if result.kind not in ("pass", "notApplicable") and result.baseline_state != "absent":
            place = result.locations[0].physical_location if result.locations else PhysicalLocation()
            name, region = _file_name(run, place.artifact_location), place.region
            root = place.artifact_location.uri_base_id, name.startswith("/"), not name
            by_root[root].append((result, region, Mention(name, region.start_line, region.snippet.text)))
    for results in by_root.values():
        meant = roots.paths([mention for _, _, mention in results])
        for (result, region, mention), paths in zip(results, meant, strict=True):
            yield _Placed(result, _rule(run, result, rules), region, mention, paths)


def _file_name(run: Run, file: File) -> str:
    """The path on the analyzer's machine, as far as the log gives it."""
    if not file.uri and 0 <= file.index < len(run.artifacts):
        file = run.artifacts[file.index].location
    uri, bases = file.uri, dict(run.original_uri_base_ids)
    while (base := bases.pop(file.uri_base_id, None)) and not uri.startswith(("/", "file:")):
        uri, file = posixpath.join(base.uri, uri), base
    name = unquote(uri.removeprefix("file:")).replace("\\", "/")
    return name and posixpath.normpath(re.sub(r"^(?:/+|(?=[A-Za-z]:/))", "/", name))


def _rules_by_id(run: Run) -> dict[str, Rule]:
    return {rule.id: rule for driver in (*run.tool.extensions, run.tool.driver) for rule in driver.rules}


def _rule(run: Run, result: Result, by_id: dict[str, Rule]) -> Rule:
    if (name := result.rule_id or result.rule.id) in by_id:
        return by_id[name]
    extension, index = result.rule.tool_component.index, max(result.rule_index, result.rule.index)
    rules = (run.tool.extensions[extension] if 0 <= extension < len(run.tool.extensions) else run.tool.driver).rules
    return rules[index] if 0 <= index < len(rules) else Rule(id=name or run.tool.driver.name)


def _lead(result: Result, rule: Rule, source: Source, region: Region) -> Lead:
    last = max(1, source.line_count)
    start = min(last, max(1, region.start_line or source.text.count("\n", 0, max(0, region.char_offset)) + 1))
    end = min(last, max(start, region.end_line))
    # A finding quotes its lines, so a result on blank ones moves to the nearest code.
    nearby = chain(range(start, last + 1), range(start - 1, 0, -1))
    start = next(number for number in nearby if source.lines[number - 1].strip())
    message = mask(_message(result.message, rule) or rule.full_description.text)
    # Some analyzers describe a rule by the template of its messages.
    summary = "" if _SLOT.search(rule.short_description.text) else rule.short_description.text.strip()
    title = (summary or message.strip() or rule.id or "Analyzer result").partition("\n")[0]
    cwe = _cwe(result, rule)
    return Lead(
        path=source.path,
        start_line=start,
        end_line=max(start, end),
        rule=rule.id[:MAX_TITLE_CHARS] or "sarif",
        title=title[:MAX_TITLE_CHARS],
        description=(message or title)[:MAX_TEXT_CHARS],
        recommendation="" if rule.help == rule.short_description else rule.help.text[:MAX_TEXT_CHARS],
        severity=_severity(result, rule),
        cwe=cwe,
        topic=_topic(cwe, source.path),
    )


def _message(message: Message, rule: Rule) -> str:
    text = message.text or message.markdown or rule.message_strings.get(message.id, message).text
    arguments = {f"{{{number}}}": argument[:MAX_TEXT_CHARS] for number, argument in enumerate(message.arguments)}
    return re.sub(r"\{\d+\}", lambda slot: arguments.get(slot[0], slot[0]), text[:MAX_TEXT_CHARS])


def _severity(result: Result, rule: Rule) -> Severity:
    stated = str((rule.properties | result.properties).get("security-severity", "")).lower()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", stated):
        return next((severity for floor, severity in _BY_SCORE.items() if float(stated) >= floor), Severity.INFO)
    if stated in list(Severity):
        return Severity(stated)
    # A rule that states this and no score is a linter's: "error" means that it fails a build, whatever the harm.
    if rule.properties.get("problem.severity") == "error":
        return Severity.MEDIUM
    return _BY_LEVEL.get(result.level or rule.default_configuration.level, Severity.MEDIUM)


def _cwe(result: Result, rule: Rule) -> str | None:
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
