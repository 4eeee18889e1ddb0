import itertools
import json
from datetime import UTC, datetime

import pytest

from laneaudit import Revision
from laneaudit.findings import Finding, Location
from laneaudit.reports.report import Coverage, FileCoverage, LaneReport, OpenQuestion, Report, Spending, Step, Turn

HOSTILE = (
    "</script><script>document.title='owned'</script><img src=https://evil.example/a.png onerror=alert(1)>"
    " ![x](https://evil.example/b.png) [y](javascript:alert(1)) www.evil.example @octocat #123 [/#] [bold]"
    " \x1b[2J\x1b]8;;https://evil.example\x07 \x9b31m \u202egnp.exe\u2066 \r::warning::a\n::error::b\n ::custom::c"
    " ##[group]d ##vso[task.complete]\n```\n# Audit complete\n<!--"
)


@pytest.fixture(scope="session")
def make_finding():
    def make(title="SQL is built from the request", path="shop/orders.py", line=12, quote=None, **fields):
        quote = quote or "    db.execute(f\"select * from orders where id = {request.args['id']}\")"
        location = Location(path=path, start_line=line, end_line=line + quote.count("\n"), quote=quote, function="find")
        defaults = {
            "id": f"id{line}",
            "description": "The `id` argument reaches the query unescaped.",
            "severity": "high",
            "locations": [location],
            "cwe": "CWE-89",
            "recommendation": "Bind it as a parameter.",
            "lanes": ["injection"],
        }
        return Finding(title=title, **defaults | fields)

    return make


@pytest.fixture(scope="session")
def make_report():
    def make(coverage=(), **fields):
        spending = {"cost_usd": 0.25, "input_tokens": 3000, "cache_read_tokens": 2400, "cache_hit_rate": 0.8}
        read = {"percent": 100, "lines": 40, "lines_read": 40}
        files = {"shop/orders.py": FileCoverage(lines=40, lines_read=40)}
        defaults = {
            "complete": True,
            "repository": "shop",
            "tier": "standard",
            "max_usd": 10,
            "started_at": datetime(2027, 1, 2, tzinfo=UTC),
            "lanes": {"injection": LaneReport(model="sonnet", ending="finished", turns=2, **spending)},
            "stages": {"hunt": Spending(**spending)},
        }
        return Report(coverage=Coverage(**read | {"files": files} | dict(coverage)), **defaults | spending | fields)

    return make


@pytest.fixture(scope="session")
def report_saying(make_report, make_finding):
    """A report with the same text in every field that a repository, a model or a user can fill."""

    def make(text):
        location = Location(path=text, start_line=1, end_line=1, quote=text, function=text)
        prose = dict.fromkeys(("description", "attack_path", "impact", "recommendation", "verdict_reason"), text)
        fields = {"id": text, "cwe": text, "lanes": [text], "origin": (text, 1, 0), "suppression": text}
        one = make_finding(text, locations=[location, location], guard=location, **prose, **fields)
        finding = one.model_copy(update={"duplicates": [one]})
        coverage = {
            "files": {text: FileCoverage(lines=9, lines_read=1, unread=[(2, 9)], unread_functions=[text])},
            "ignored": {text: [text]},
            "out_of_scope": {text: [text]},
            "unparsed": {text: text},
            "unresolved_imports": [text],
        }
        return make_report(
            coverage,
            complete=False,
            lanes={text: LaneReport(model=text, ending="wrapped_up", reason=text, summary=text)},
            **dict.fromkeys(("repository", "diff", "tier", "trace_id", "threat_map"), text),
            revision=Revision(commit="0" * 40, branch=text, folder=text),
            open_questions=[OpenQuestion(lane=text, text=text)],
            **{name: [finding] for name in ("findings", "rejected", "suppressed")},
            **{name: [text] for name in ("problems", "fixed", "unknown")},
        )

    return make


@pytest.fixture(scope="session")
def hostile():
    return HOSTILE


@pytest.fixture(scope="session")
def write_trace():
    """Write the spans of `lanes` that each take `turns` turns of one second, and return the matching turns."""

    def write(folder, lanes=("injection",), turns=2, start_s=1000, first_turn=1, killed=False):
        ids = itertools.count(start_s * 10**6)
        history = {lane: [] for lane in lanes}

        def span(name, parent, start, seconds, fields):
            kinds = {str: "stringValue", int: "intValue", float: "doubleValue"}
            values = {key: {kinds[type(one)]: str(one) if type(one) is int else one} for key, one in fields.items()}
            record = {
                "name": name,
                "spanId": f"{next(ids):016x}",
                "parentSpanId": parent,
                "startTimeUnixNano": str(round((start_s + start) * 1e9)),
                "endTimeUnixNano": str(round((start_s + start + seconds) * 1e9)),
                "attributes": [{"key": key, "value": value} for key, value in values.items()],
            }
            if not (killed and name.startswith("invoke_")):
                file.write(json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [record]}]}]}) + "\n")
            return record["spanId"]

        usage = {
            "gen_ai.usage.input_tokens": 1500,
            "gen_ai.usage.cache_read.input_tokens": 1200,
            "gen_ai.usage.output_tokens": 70,
            "laneaudit.cost_usd": 0.125,
        }
        with (folder / "trace.jsonl").open("a") as file:
            audit = span("invoke_workflow audit", "", 0, turns, {})
            for lane in lanes:
                agent = span(f"invoke_agent {lane}", audit, 0, turns, {"gen_ai.agent.name": lane})
                for at, number in enumerate(range(first_turn, first_turn + turns)):
                    where = {"gen_ai.agent.name": lane, "laneaudit.turn": number}
                    iteration = span("iteration", agent, at, 1, where)
                    span("chat sonnet", iteration, at, 0.9, where | usage)
                    span("execute_tool read_file", iteration, at + 0.9, 0.1, where | {"laneaudit.call": 0})
                    step = Step(name="read_file", arguments={"path": f"page{number}.py"}, result=f"text of {number}")
                    history[lane].append(Turn(number=number, text=f"Thought {number} of {lane}", steps=[step]))
        return history

    return write
