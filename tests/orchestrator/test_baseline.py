import subprocess
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from laneaudit import Finding, Location, Report, SetupError, write_baseline
from laneaudit.codebase.repository import Scope
from laneaudit.codebase.workspace import open_workspace
from laneaudit.orchestrator.baseline import Baseline, Entry, read_baseline
from laneaudit.tools.evidence import identify

BUILD = """query = "SELECT * FROM orders WHERE name = '" + name + "'" """.strip()
RUN = "cursor.execute(query)"
DELETE = """query = "DELETE FROM carts WHERE id = " + cart"""


def finding(*code, title="SQL injection in find", cwe="CWE-89", path="shop/orders.py", function="find", line=2):
    quote = "\n".join(f"    {text}" for text in code)
    at = Location(path=path, start_line=line, end_line=line + len(code), quote=quote, function=function)
    return Finding(id=identify(at, cwe), title=title, description=title, severity="high", locations=[at], cwe=cwe)


def report(*findings, **fields):
    coverage = {"percent": 100, "lines": 1, "lines_read": 1}
    run = {"complete": True, "repository": "shop", "tier": "quick", "max_usd": 1, "coverage": coverage}
    return Report(findings=findings, started_at=datetime.now(UTC), **run, **fields)


def baseline_text(report):
    return write_baseline(report).text


OLD = finding(BUILD, RUN)


@pytest.fixture
def read(tmp_path):
    def read(content):
        file = tmp_path / "baseline"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_baseline(file)

    return read


@pytest.fixture(params=[baseline_text, Report.model_dump_json])
def baseline(request, read):
    return read(request.param(report(OLD)))


SAME = {
    "reworded and moved down": finding(BUILD, RUN, title="Name is concatenated into a statement", line=80),
    "re-rated": OLD.model_copy(update={"severity": "low"}),
    "narrower": finding(RUN, title="Unbound statement"),
    "wider": finding("def find(name):", BUILD, RUN, "return cursor.fetchall()", title="Unbound statement"),
    "shifted": finding(RUN, "return cursor.fetchall()", title="Unbound statement"),
    "starting above its function": finding("@route", "def find(name):", BUILD, function=None),
    "wrapped anew": finding(BUILD, "cursor.execute(query", ")"),
    "related weakness": finding(BUILD, RUN, title="Unbound statement", cwe="CWE-943"),
    "no weakness": finding(BUILD, title="Unbound statement", cwe=None),
    "odd weakness, same title": finding(BUILD, RUN, cwe="CWE-200"),
    "file renamed": finding(BUILD, RUN, path="store/purchases.py"),
    "function renamed": finding(BUILD, RUN, function="lookup"),
    "merged under another report": finding("name = args['name']").model_copy(update={"duplicates": [OLD]}),
}
NEW = {
    "same kind in the same function": finding(DELETE, RUN, line=4),
    "another kind on the same lines": finding(BUILD, RUN, title="Missing owner check in find", cwe="CWE-639"),
    "about the whole function": finding(
        "def find(name):", BUILD, RUN, *[f"step_number_{n}(cursor)" for n in range(9)], title="No limit", cwe=None
    ),
    "in another file and function": finding(BUILD, RUN, path="shop/carts.py", function="search"),
}


@pytest.mark.parametrize("change", SAME)
def test_an_accepted_flaw_is_known_again(baseline, change):
    standing, suppressed, absent = baseline.apply([SAME[change]])

    assert (standing, absent) == ([], [])
    assert suppressed == [SAME[change].model_copy(update={"suppression": "In the baseline, with no reason given."})]


@pytest.mark.parametrize("change", NEW)
def test_a_new_flaw_stays_in_force(baseline, change):
    standing, _, absent = baseline.apply([NEW[change]])

    assert standing == [NEW[change]]
    assert [(entry.id, entry.path) for entry in absent] == [(OLD.id, "shop/orders.py")]


@pytest.mark.parametrize("place", [{"path": "a.py"}, {"function": "alike"}, {"line": 30}])
def test_an_entry_accepts_its_own_finding_and_not_a_copy_beside_it(baseline, place):
    copy = finding(BUILD, RUN, **place)

    assert baseline.apply([copy, OLD])[0] == [copy]


def function(name):
    return f"def {name}(name):\n    {BUILD}\n    {RUN}\n"


def test_a_copy_is_new_even_when_the_audit_did_not_report_the_original(baseline, make_repo):
    repo = make_repo({"shop/orders.py": function("find") + function("search"), "shop/carts.py": function("find")})
    anchored = Baseline.model_validate_json(baseline.anchor(open_workspace(repo)).model_dump_json())

    for copy in (finding(BUILD, RUN, function="search", line=5), finding(BUILD, RUN, path="shop/carts.py")):
        assert anchored.apply([copy])[0] == [copy]
    assert anchored.apply([SAME["starting above its function"]])[0] == []


def test_a_function_that_left_its_file_has_moved(baseline, make_repo):
    repo = make_repo({"shop/orders.py": "import carts\n", "shop/carts.py": function("find")})

    assert baseline.anchor(open_workspace(repo)).apply([finding(BUILD, RUN, path="shop/carts.py")])[0] == []


def test_a_copy_that_a_change_pasted_into_the_same_function_is_new(baseline, make_repo):
    repo = make_repo({"shop/orders.py": function("find")})
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "First"]):
        subprocess.run(
            ["git", "-c", "user.name=Test", "-c", "user.email=t@example.com", *command], cwd=repo, check=True
        )
    make_repo({"shop/orders.py": f"{function('find')}    name = other\n    {BUILD}\n    {RUN}\n    return 1\n"})
    anchored = baseline.anchor(open_workspace(repo, Scope(diff="HEAD")))
    copy = finding(BUILD, RUN, line=5)

    assert anchored.apply([copy])[0] == [copy]
    assert anchored.apply([OLD])[0][0].reopened.why == "Its code has changed."


def test_many_identical_lines_all_match_after_moving_and_one_more_does_not():
    def copies(count, shift):
        return [finding(RUN, line=shift + 3 * n) for n in range(count)]

    baseline = Baseline(entries=[Entry.of(one) for one in copies(60, 1)])

    for shift in (1, 8, 500):
        standing, suppressed, absent = baseline.apply(copies(61, shift))
        assert (len(standing), len(suppressed), absent) == (1, 60, [])


def test_an_entry_written_by_hand_needs_only_an_id(read):
    baseline = read(f'[[findings]]\nid = " {OLD.id}"\nreason = "Staff only."\n')

    assert [one.suppression for one in baseline.apply([OLD, NEW["same kind in the same function"]])[1]] == [
        "Staff only."
    ]


def test_a_report_passes_on_its_suppressed_findings_but_not_its_rejected_ones(read):
    rejected = finding(DELETE)
    earlier = report(suppressed=[OLD.model_copy(update={"suppression": "Staff only."})], rejected=[rejected])

    standing, suppressed, _ = read(earlier.model_dump_json()).apply([OLD, rejected])

    assert (standing, suppressed[0].suppression) == ([rejected], "Staff only.")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(read, encoding):
    text = baseline_text(report(OLD)).replace('reason = ""', 'reason = "Café only."')

    assert read(text.replace("\n", "\r\n").encode(encoding)) == read(text)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"findings": [', "not valid JSON"),
        ("[[findings]]\nid = abc", "not valid TOML.*line 2"),
        ('[[findings]]\nid = "a"\nreson = "b"', "findings.0.reson"),
        ('[[findings]]\nreason = "b"', "findings.0.id"),
        ('[[finding]]\nid = "a"', "finding: Extra"),
        ('{"version": "2.1.0", "runs": []}', "findings: Field required.*report.json"),
        ("format_version = 3", "format_version 3.*Upgrade"),
        ('{"format_version": 9}', "format_version 9"),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="deeply nested"),
    ],
)
def test_a_bad_file_says_what_is_wrong(read, content, message):
    with pytest.raises(SetupError, match=message):
        read(content)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(st.builds(finding, st.sampled_from([BUILD, RUN, "}"]) | st.text(), title=st.text()), max_size=5))
def test_a_written_baseline_suppresses_all_of_its_own_report(tmp_path_factory, findings):
    file = tmp_path_factory.getbasetemp() / "round-trip.toml"
    file.write_text(baseline_text(report(*findings)), encoding="utf-8")

    standing, suppressed, absent = read_baseline(file).apply(findings)

    assert (standing, len(suppressed), absent) == ([], len(findings), [])
