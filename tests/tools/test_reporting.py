import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from laneaudit.codebase.leads import Lead
from laneaudit.common.errors import ToolError
from laneaudit.findings import Location, Severity
from laneaudit.tools.evidence import identify, locate

ORDERS = (
    """\
import os


def export(request, db):
    name = request.args["name"]
    rows = db.execute(
        f"SELECT * FROM orders WHERE name = '{name}'"
    )
    db.execute("DELETE FROM exports WHERE name = " + name)
    os.system("zip " + name)
    return rows
"""
    + "\n" * 30
)
SHELL = 'os.system("zip " + name)'
FINDING = {
    "title": "Command injection",
    "description": "The name reaches a shell.",
    "severity": "high",
    "path": "orders.py",
    "start_line": 10,
    "end_line": 10,
    "quote": SHELL,
}


@pytest.fixture(scope="module")
def orders(tmp_path_factory, lane_on):
    root = tmp_path_factory.mktemp("orders")
    (root / "orders.py").write_text(ORDERS)
    (root / "README.md").write_text("Run export daily.\n")
    return lane_on(root)


@pytest.fixture
def lane(orders):
    return orders.afresh()


async def report(lane, **changes):
    await lane("report_finding", **FINDING | changes)
    return lane.findings[-1]


async def test_a_finding_holds_the_real_lines_and_all_that_was_said(lane):
    entry = {"path": "orders.py", "start_line": 5, "end_line": 5, "quote": 'request.args["name"]'}

    finding = await report(lane, severity=" HIGH", attack_path="GET", impact="Shell", related=[entry])

    assert finding.locations[0] == Location(
        path="orders.py", start_line=10, end_line=10, quote=f"    {SHELL}", function="export"
    )
    assert finding.locations[1].start_line == 5
    assert (finding.severity, finding.attack_path, finding.impact) == (Severity.HIGH, "GET", "Shell")
    assert finding.lanes == ["lane"]


@pytest.mark.parametrize(
    ("start", "end", "quote", "lines"),
    [
        (12, 12, SHELL, (10, 10)),
        (11, 4, SHELL, (4, 11)),
        (0, 999, SHELL, (10, 10)),
        (10, 10, 'os.system( "zip "+name )', (10, 10)),
        (10, 11, f"10>\t    {SHELL}\r\n11\t    return rows", (10, 11)),
        (10, 11, f"  10 |     {SHELL}\n  11 |     return rows", (10, 11)),
        (10, 10, f"10: {SHELL}", (10, 10)),
        (10, 10, f"```python\n{SHELL}\n```", (10, 10)),
        (6, 8, """rows = db.execute(f"SELECT * FROM orders WHERE name = '{name}'")""", (6, 8)),
        (5, 10, f'name = request.args["name"]\n    # ...\n    {SHELL}', (5, 10)),
        (9, 9, "db.execute(", (9, 9)),
        (6, 6, "db.execute(", (6, 6)),
    ],
)
async def test_a_slip_in_copying_is_forgiven(lane, start, end, quote, lines):
    [location] = (await report(lane, start_line=start, end_line=end, quote=quote)).locations

    assert (location.start_line, location.end_line) == lines
    assert location.quote == "\n".join(ORDERS.split("\n")[lines[0] - 1 : lines[1]])


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"quote": 'os.system("tar " + name)'}, f"The nearest line is:\n10\t{SHELL}"),
        ({"quote": f"{SHELL}\n...\nimport os"}, "not in the file"),
        ({"quote": " \n"}, "`quote` must hold"),
        ({"start_line": 35, "end_line": 36}, "but at 10-10"),
        ({"start_line": 900, "end_line": 900, "quote": "eval(x)"}, "ends at line 41"),
        ({"path": "order.py"}, "orders.py"),
        ({"severity": "severe"}, "severity: Input should be 'critical'"),
        ({"cwe": "DoS"}, "cwe: Give a number"),
        ({"title": " "}, "title"),
        ({"related": [{"path": "orders.py", "start_line": 1, "end_line": 1, "quote": "eval(x)"}]}, "related.0"),
        ({"path": "README.md", "start_line": 1, "end_line": 1, "quote": "Run export"}, "outside the audit's scope"),
    ],
)
async def test_a_wrong_report_is_not_recorded_and_says_what_to_correct(lane, changes, advice):
    assert advice in await lane.error("report_finding", **FINDING | changes)


@pytest.mark.parametrize(
    ("written", "cwe"),
    [
        *((text, "CWE-78") for text in (78, "78", "cwe-78: OS commands", "CWE 078", "Injection (CWE_78), CWE-20")),
        *((text, None) for text in (None, "", "N/A")),
    ],
)
async def test_a_cwe_is_understood_however_it_is_spelt(lane, written, cwe):
    assert (await report(lane, cwe=written)).cwe == cwe


async def test_only_an_exact_repeat_is_ignored(lane):
    await report(lane)

    assert "Already" in await lane("report_finding", **FINDING | {"start_line": 9})
    await report(lane, title="Archive names can collide")

    assert [finding.title for finding in lane.findings] == ["Command injection", "Archive names can collide"]


async def test_an_id_survives_moving_spacing_and_rewording(lane, lane_with):
    moved = lane_with({"orders.py": "import sys\n" * 20 + ORDERS.replace("    ", "\t").replace(" + ", "+")})

    first = await report(lane, cwe=78)
    second = await report(
        moved, cwe="CWE-78", title="RCE", severity="low", start_line=24, end_line=31, quote="os.system"
    )

    assert second.locations[0].start_line == 24
    assert first.id == second.id


async def test_each_flaw_in_a_function_has_its_own_id(lane):
    function = {"start_line": 4, "end_line": 11}
    for quote, cwe in [("SELECT *", 89), ("DELETE FROM", 89), (SHELL, 78), (SHELL, 22)]:
        await report(lane, **function, quote=quote, cwe=cwe)

    assert len({finding.id for finding in lane.findings}) == 4


async def test_the_same_line_twice_in_a_function_is_two_flaws_wherever_the_function_moves(lane_with):
    function = "def run(db, a, b):\n    query = a\n    db.execute(query)\n    query = b\n    db.execute(query)\n"
    lane, moved = (
        lane_with({"orders.py": function}),
        lane_with({"orders.py": "db.execute(query)\n" + function}, "moved"),
    )

    async def ids(lane, lines):
        return [(await report(lane, start_line=n, end_line=n, quote="db.execute(query)")).id for n in lines]

    first, second = await ids(lane, (3, 5))

    assert first != second
    assert await ids(moved, (4, 6)) == [first, second]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, len(ORDERS)), st.integers(1, 80), st.integers(-20, 60), st.text(max_size=2))
def test_whatever_is_accepted_is_code_that_is_really_there(orders, at, length, line, noise):
    try:
        location = locate(orders.workspace, "orders.py", line, line, noise + ORDERS[at : at + length])
    except ToolError:
        return
    assert location.quote.strip()
    assert location.quote == "\n".join(ORDERS.split("\n")[location.start_line - 1 : location.end_line])
    assert identify(location, None) != identify(location, "CWE-20")


async def test_a_quote_from_a_huge_line_stays_short(lane_with):
    lane = lane_with({"a.yml": "k: 1\n" * 2_000 + f"run: {'x ' * 9_000}curl $URL | sh\n"})

    finding = await report(lane, path="a.yml", start_line=2_001, end_line=2_001, quote="curl $URL | sh")

    assert finding.locations[0].quote == "curl $URL | sh"


async def test_a_deleted_guard_can_be_reported_but_is_no_evidence_of_a_guard(lane_after_change):
    guarded = ORDERS.replace("    os.system", "    require_admin(request)\n    os.system")
    lane = lane_after_change(
        {"orders.py": guarded, "acl.yml": "a: 1\ndeny: all\n"}, {"orders.py": ORDERS, "acl.yml": None}
    )

    [guard] = (await report(lane, quote="-\t    require_admin(request)")).locations
    [rules] = (await report(lane, path="acl.yml", start_line=2, end_line=2, quote="deny: all")).locations

    assert (guard.start_line, guard.quote.strip()) == (10, SHELL)
    assert (rules.path, rules.start_line, rules.quote) == ("acl.yml", 2, "deny: all")
    for path, quote in [("orders.py", "require_admin(request)"), ("acl.yml", "deny: all")]:
        with pytest.raises(ToolError):
            locate(lane.workspace, path, 2, 10, quote)


async def test_notes_come_back_whole_and_in_order(lane):
    assert "no notes" in await lane("read_notes")
    notes = [f"Fact {number}: {'checked ' * 500}".strip() for number in range(12)]
    for note in notes:
        await lane("write_notes", text=note)

    pages = await lane.pages("read_notes")

    assert [row[2:] for page in pages for row in page.split("\n") if row.startswith("- ")] == notes


async def test_a_lane_gets_the_leads_of_its_scope_and_topics_worst_first(lane_with):
    def lead(title, path, severity, topic):
        said = {"rule": "rule", "title": title, "description": "Why.", "severity": severity, "topic": topic}
        return Lead(path=path, start_line=1, end_line=1, **said)

    leads = [
        lead("Mild", "a.yml", "low", "injection"),
        lead("Imported", "a.yml", "high", ""),
        lead("Other topic", "a.yml", "high", "oracles"),
        lead("Other file", "b.yml", "high", "injection"),
    ]
    lane = lane_with({"a.yml": "run: x\n", "b.yml": "run: y\n"}, leads=leads, scope={"a.yml"}, topics=["injection"])

    text = await lane("list_leads")

    assert [row.rpartition(": ")[2] for row in text.split("\n") if row.startswith("Lead")] == ["Imported", "Mild"]
    assert text.count("Why.") == 1
    assert lane.shown == {("a.yml", 1)}
