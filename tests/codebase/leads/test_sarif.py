import json

import pytest

from laneaudit.codebase.leads import read_sarif
from laneaudit.codebase.repository import take_snapshot
from laneaudit.common.errors import SetupError

VIEW = "src/my shop/vue é.py"


@pytest.fixture
def snapshot(make_repo):
    return take_snapshot(make_repo({VIEW: "x = 1\n" * 9, "app.py": "x = 1\n", "tests/test_app.py": "x = 1\n"}))


@pytest.fixture
def read(snapshot, tmp_path):
    def read(*results, encoding="utf-8", **run):
        log = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "scan"}}, "results": results} | run]}
        (tmp_path / "in.sarif").write_text(json.dumps(log, ensure_ascii=False), encoding=encoding)
        return read_sarif([tmp_path / "in.sarif"], snapshot).leads

    return read


def result(file="app.py", region=None, **fields):
    place = {"artifactLocation": {"uri": file} if isinstance(file, str) else file}
    return {"message": {"text": "Bad"}, "locations": [{"physicalLocation": place | {"region": region}}]} | fields


@pytest.mark.parametrize(
    "file",
    [
        VIEW,
        "./src/my%20shop/vue%20%C3%A9.py",
        "file:///home/runner/work/shop/src/my%20shop/vue%20%C3%A9.py",
        "file:///C:/work/shop/src/my%20shop/vue%20%C3%A9.py",
        "src\\my shop\\vue é.py",
        "my shop/vue é.py",
        {"uri": VIEW, "uriBaseId": "%SRCROOT%"},
        {"uri": "vue%20%C3%A9.py", "uriBaseId": "SHOP"},
        {"index": 0},
    ],
)
def test_a_file_is_found_however_the_analyzer_names_it(read, file):
    bases = {
        "SHOP": {"uri": "src/my%20shop/", "uriBaseId": "ROOT"},
        "ROOT": {"uri": "file:///ci/", "uriBaseId": "SHOP"},
    }

    [lead] = read(result(file), originalUriBaseIds=bases, artifacts=[{"location": {"uri": VIEW}}])

    assert lead.path == VIEW


def test_a_namesake_outside_the_analyzed_folder_is_not_taken_for_our_file(read):
    leads = read(result(f"/ci/{VIEW}"), result("/ci/tests/test_app.py"), result("/usr/lib/flask/app.py"))

    assert [lead.path for lead in leads] == [VIEW]


@pytest.mark.parametrize(
    ("region", "lines"),
    [
        ({"startLine": 2, "endLine": 4}, (2, 4)),
        ({"startLine": 3}, (3, 3)),
        ({"startLine": 0}, (1, 1)),
        ({"startLine": 8, "endLine": 99}, (8, 9)),
        ({"charOffset": 13}, (3, 3)),
        (None, (1, 1)),
    ],
)
def test_lines_always_lie_within_the_file(read, region, lines):
    [lead] = read(result(VIEW, region))

    assert (lead.start_line, lead.end_line) == lines


@pytest.mark.parametrize(
    "reference", [{"ruleId": "sqli"}, {"rule": {"index": 0, "toolComponent": {"index": 0}}}, {"ruleIndex": 1}]
)
def test_a_lead_takes_its_words_and_rating_from_the_rule(read, reference):
    rule = {
        "id": "sqli",
        "shortDescription": {"text": "Query built from input"},
        "help": {"text": "Bind it."},
        "messageStrings": {"default": {"text": "{0} reaches the query."}},
        "properties": {"security-severity": "9.8", "tags": ["security", "external/cwe/cwe-089"]},
    }
    tool = {"driver": {"name": "scan", "rules": [{"id": "other"}, rule]}, "extensions": [{"rules": [rule]}]}

    [lead] = read(result(message={"id": "default", "arguments": ["name"]}, **reference), tool=tool)

    assert (lead.rule, lead.title, lead.description) == ("sqli", "Query built from input", "name reaches the query.")
    assert (lead.recommendation, lead.severity, lead.cwe, lead.topic) == ("Bind it.", "critical", "CWE-89", "injection")


@pytest.mark.parametrize(
    "fields",
    [
        {"properties": {"tags": ["CWE-22: Path Traversal"]}},
        {"properties": {"cwe": ["CWE-22"]}},
        {"properties": {"cwe": 22}},
        {"taxa": [{"id": "22", "toolComponent": {"name": "CWE"}}]},
    ],
)
def test_the_cwe_is_read_from_wherever_analyzers_put_it(read, fields):
    assert [lead.cwe for lead in read(result(**fields))] == ["CWE-22"]


def test_a_bare_result_is_enough(read):
    [lead] = read(result(level="error"), encoding="utf-16")

    assert (lead.rule, lead.title, lead.severity, lead.cwe, lead.topic) == ("scan", "Bad", "high", None, "")


def test_what_is_no_problem_in_the_scope_is_left_out(read):
    left_out = [result(kind="pass"), result(baselineState="absent"), result("tests/test_app.py"), result(locations=[])]

    assert read(*left_out) == []


def test_a_comment_in_the_audited_code_cannot_suppress_a_result(read):
    assert len(read(result(suppressions=[{"kind": "inSource"}]))) == 1


def test_an_unknown_level_is_refused_and_not_guessed(read):
    with pytest.raises(SetupError, match=r"results\.0\.level"):
        read(result(level="fatal"))


def test_results_about_other_code_are_refused(read):
    with pytest.raises(SetupError, match=r"names a file of .*other\.py"):
        read(result("elsewhere/other.py"))


@pytest.mark.parametrize("text", ["", "{", "[]", '{"results": []}', '{"runs": [{"results": [7]}]}', "[" * 500])
def test_a_file_that_is_not_sarif_is_refused_by_name(snapshot, tmp_path, text):
    (tmp_path / "in.sarif").write_text(text)

    with pytest.raises(SetupError, match=r"in\.sarif"):
        read_sarif([tmp_path / "in.sarif"], snapshot)


def test_a_linter_that_calls_everything_an_error_and_gives_templates_still_reads_well(read):
    template = {"text": "Insecure hash in `{library}`"}
    rule = {
        "id": "S324",
        "shortDescription": template,
        "help": template,
        "fullDescription": {"text": "## References\n- CWE-328"},
        "properties": {"problem.severity": "error"},
    }

    [lead] = read(result(ruleId="S324", level="error"), tool={"driver": {"rules": [rule]}})

    assert (lead.title, lead.recommendation, lead.severity, lead.cwe) == ("Bad", "", "medium", "CWE-328")


TWINS = {
    "main.go": "package main\n",
    "api/main.go": "package main\nfunc serve() {}\n",
    "api/db.go": "package main\n",
    "api/only/util.go": "package only\n",
    "cli/main.go": "package main\nfunc parse() {}\n",
    "cli/only/util.go": "package only\n",
}


@pytest.mark.parametrize(
    ("runs", "paths", "dropped"),
    [
        ([[result("main.go")]], ["main.go"], {}),
        ([[result("main.go"), result("db.go")], [result("main.go")]], ["api/main.go", "api/db.go", "main.go"], {}),
        ([[result("/src/main.go"), result("/src/db.go")]], ["api/main.go", "api/db.go"], {}),
        ([[result("/ci/shop/cli/main.go")]], ["cli/main.go"], {}),
        ([[result("C:\\ci\\api\\main.go")]], ["api/main.go"], {}),
        ([[result("main.go", {"startLine": 2, "snippet": {"text": "func parse() {}"}})]], ["cli/main.go"], {}),
        ([[result("only/util.go")]], [], {"several files have its name": ["sarif at only/util.go"]}),
        (
            [[result("api/db.go")], [result("api/gone/main.go")], [result("/go/pkg/mod/x/main.go")]],
            ["api/db.go"],
            {"no such file here": ["sarif at api/gone/main.go", "sarif at /go/pkg/mod/x/main.go"]},
        ),
    ],
)
def test_a_result_never_lands_on_another_file_of_the_same_name(make_repo, tmp_path, runs, paths, dropped):
    (tmp_path / "in.sarif").write_text(json.dumps({"runs": [{"results": results} for results in runs]}))

    imported = read_sarif([tmp_path / "in.sarif"], take_snapshot(make_repo(TWINS)))

    assert ([lead.path for lead in imported.leads], imported.dropped) == (paths, dropped)
