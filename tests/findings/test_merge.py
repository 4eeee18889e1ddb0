import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from laneaudit import Finding, Location, Severity, Verdict, merge_findings
from laneaudit.findings.merge import doubtful_pairs

SQL = (
    "SQL injection in find_order",
    "The customer parameter is concatenated into the SQL query passed to cursor.execute, so an attacker can read any "
    "table.",
)
SQL_AGAIN = (
    "Unparameterised query built from the customer value",
    "find_order formats customer straight into a SQL statement and executes it. Injection exposes the database.",
)
OWNER = (
    "Missing ownership check in find_order",
    "Any signed-in user can fetch another user's order, since nothing compares its owner with the session.",
)


def at(start, end=None, path="shop/orders.py", function=None):
    return Location(path=path, start_line=start, end_line=end or start, function=function)


def finding(text, *locations, lane="a", severity="high", **fields):
    title, description = text
    fields = {"id": "same-id", "lanes": [lane], **fields}
    return Finding(title=title, description=description, severity=severity, locations=locations, **fields)


def sizes(merged):
    return [1 + len(one.duplicates) for one in merged]


def test_one_flaw_from_two_lanes_stands_once_under_its_most_severe_report():
    mild = finding(SQL, at(12), lane="sweep", severity="medium")
    grave = finding(SQL_AGAIN, at(11, 13), lane="injection", severity="critical")

    assert merge_findings([mild, grave]) == [
        grave.model_copy(update={"lanes": ["injection", "sweep"], "duplicates": [mild]})
    ]


@pytest.mark.parametrize("cwes", [(None, None), ("CWE-89", "CWE-639")])
@pytest.mark.parametrize("function", [None, "find_order"])
def test_different_flaws_on_one_line_stay_two(cwes, function):
    place = at(12, function=function)

    assert sizes(merge_findings([finding(SQL, place, cwe=cwes[0]), finding(OWNER, place, cwe=cwes[1])])) == [1, 1]


def test_unrelated_weaknesses_stay_two_even_when_told_in_much_the_same_words():
    story = "The url parameter of the request reaches urlopen unchecked."
    findings = [
        finding(("Request forgery", story), at(5), cwe="CWE-918"),
        finding(("Local file read", story), at(5), cwe="CWE-22"),
    ]

    assert sizes(merge_findings(findings)) == [1, 1]


def test_a_related_weakness_on_the_same_lines_is_one_flaw_in_any_words():
    findings = [
        finding(("Shell metacharacters", "Runs whatever is typed."), at(5), cwe="CWE-78"),
        finding(("Remote execution", "No quoting of host."), at(5), cwe="cwe-77"),
    ]

    assert sizes(merge_findings(findings)) == [2]


def test_the_same_words_about_other_code_stay_apart():
    places = [at(12), at(13), at(90), at(12, path="shop/carts.py")]

    assert sizes(merge_findings([finding(SQL, place) for place in places])) == [1, 1, 1, 1]


def test_a_shared_entry_point_does_not_join_two_sinks():
    entry = at(3, path="shop/routes.py")
    by_title = [finding(SQL, at(12), entry), finding(SQL, at(40), entry)]
    by_function = [
        finding(SQL, at(12, function="find"), entry),
        finding(("SQL injection in the search", SQL[1]), at(40, function="search"), entry),
    ]

    assert sizes(merge_findings(by_title)) == sizes(merge_findings(by_function)) == [1, 1]


def test_a_report_that_spans_two_flaws_does_not_chain_them():
    merged = merge_findings([finding(SQL, at(12)), finding(SQL, at(20)), finding(SQL, at(10, 25))])

    assert sorted(sizes(merged)) == [1, 2]


def test_findings_without_a_location_merge_on_their_words():
    assert sizes(merge_findings([finding(SQL), finding(SQL, at(12)), finding(OWNER)])) == [1, 2]
    assert merge_findings([finding(SQL), finding(SQL, at(12))])[0].locations == [at(12)]


@pytest.mark.parametrize("lanes", [8, 64])
def test_any_number_of_lanes_can_report_one_flaw(lanes):
    texts = [SQL, SQL_AGAIN]
    findings = [
        finding((texts[n % 2][0], f"{texts[n % 2][1]} Seen by lane{n}."), at(12), lane=f"lane{n}", cwe="CWE-89")
        for n in range(lanes)
    ]

    (merged,) = merge_findings(findings)

    assert len(merged.lanes) == lanes


def test_one_odd_word_each_does_not_part_many_reports():
    findings = [finding((SQL[0], f"{SQL[1]} Seen by lane{n}."), at(12)) for n in range(400)]

    assert sizes(merge_findings(findings)) == [400]


def test_a_flaw_seen_from_both_ends_is_doubtful_and_a_judge_can_join_it():
    sink, again = finding(SQL, at(12)), finding(SQL, at(12), lane="b")
    source = finding(SQL_AGAIN, at(30, path="shop/routes.py"))
    findings = [sink, again, source, finding(("Debug mode", "Left on."), at(1, path="settings.py"))]

    (pair,) = doubtful_pairs(merge_findings(findings))

    assert {one.title for one in pair} == {sink.title, source.title}
    for same in (pair, (source, again)):
        assert sorted(sizes(merge_findings(findings, [same]))) == [1, 3]


def test_the_judge_is_asked_about_one_mistake_made_all_over_in_a_bounded_number_of_pairs():
    assert 9 <= len(doubtful_pairs([finding(SQL, at(100 * n)) for n in range(1, 20)])) <= 19 * 3 // 2


def test_the_judge_gets_a_bounded_number_of_pairs_with_the_likeliest_first():
    crowd = [finding((f"Weak cookie {n}", f"Cookie number {n} lacks a flag."), at(n)) for n in range(1, 400)]
    likely = finding(SQL, at(5, path="a.py")), finding(SQL, at(6, path="a.py"))

    pairs = doubtful_pairs([*crowd, *likely])

    assert len(pairs) == 200
    assert pairs[0] == likely


WORDS = st.lists(st.sampled_from(["query", "owner", "token", "maxDebt", "overflow", "café"]), max_size=3).map(" ".join)
FINDINGS = st.lists(
    st.builds(
        finding,
        st.tuples(WORDS, WORDS),
        lane=st.sampled_from("abc"),
        severity=st.sampled_from(Severity),
        cwe=st.sampled_from([None, "CWE-89", "CWE-79", "other"]),
    ).flatmap(
        lambda one: st.lists(st.sampled_from([at(1), at(1, 9), at(9, 4), at(2, path="b.py")]), max_size=2).map(
            lambda locations: one.model_copy(update={"locations": locations})
        )
    ),
    max_size=10,
)
quickly = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def members(merged):
    everything = [member for one in merged for member in (one, *one.duplicates)]
    return sorted(member.model_dump_json(exclude={"lanes", "duplicates"}) for member in everything)


@quickly
@given(FINDINGS, FINDINGS)
def test_nothing_is_dropped_or_nested_even_when_merged_in_stages(early, late):
    merged = merge_findings([*merge_findings(early), *late])

    assert members(merged) == members([*early, *late])
    assert [one.severity.rank for one in merged] == sorted(one.severity.rank for one in merged)
    for one in merged:
        for duplicate in one.duplicates:
            assert not duplicate.duplicates
            assert duplicate.severity.rank >= one.severity.rank
            assert set(duplicate.lanes) <= set(one.lanes)


@quickly
@given(FINDINGS, st.data())
def test_neither_arrival_order_nor_merging_again_changes_the_result(findings, data):
    merged = merge_findings(findings)

    assert merge_findings(data.draw(st.permutations(findings))) == merged
    assert merge_findings(merged) == merged
    assert doubtful_pairs(merged[::-1]) == doubtful_pairs(merged)


def test_a_verdict_does_not_change_which_report_leads():
    reports = [finding(SQL, at(12), origin=(lane, 1, 0), lane=lane) for lane in "ab"]

    for verdict in Verdict:
        (merged,) = merge_findings([reports[0].model_copy(update={"verdict": verdict}), reports[1]])
        assert merged.origin.lane == "a"
