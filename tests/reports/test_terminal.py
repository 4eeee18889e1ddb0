import io
import re

import pytest
from rich.console import Console

from laneaudit.common.errors import SetupError
from laneaudit.reports.formats import render
from laneaudit.reports.terminal.findings import print_report
from laneaudit.reports.terminal.trace import print_trace


def traced(folder, turns, lane=None):
    console = Console(file=io.StringIO(), width=120, color_system=None)
    print_trace(folder, console, lane, turns)
    return console.file.getvalue()


def row(text, name):
    return " ".join(next(line for line in text.split("\n") if name in line).replace("━", "").split())


def test_a_finding_reads_like_a_compiler_error(make_report, make_finding):
    text = render(make_report(findings=[make_finding(quote="        run(sql + name)")]), "text")

    assert text.split("\n\n")[1].split("\n") == [
        "high[CWE-89]: SQL is built from the request",
        "  --> shop/orders.py:12 in find",
        "   |",
        "12 | run(sql + name)",
        "   | ^^^^^^^^^^^^^^^",
        "   = The `id` argument reaches the query unescaped.",
        "   = fix: Bind it as a parameter.",
        "   = unverified; id id12; from injection",
    ]


def test_a_long_quote_or_a_minified_line_is_cut_and_says_so(make_report, make_finding):
    text = render(make_report(findings=[make_finding(quote="x" * 100_000 + "\nline" * 99)]), "text")

    assert len(text) < 2000
    assert "88 more lines" in text
    assert "more characters" in text


def test_the_last_lines_repeat_that_the_audit_is_incomplete(make_report, make_finding):
    text = render(make_report(complete=False, interrupted=True, findings=[make_finding()]), "text")

    assert text.split("\n\n")[-1].startswith("Audit incomplete (interrupted)")


def test_a_terminal_gets_the_same_words_in_colour(make_report, make_finding):
    report = make_report(findings=[make_finding()])
    console = Console(file=io.StringIO(), width=100, color_system="standard", no_color=False)

    print_report(report, console)

    assert "\x1b[1;31mhigh" in console.file.getvalue()
    assert re.sub(r"\x1b\[[\d;]*m", "", console.file.getvalue()) == render(report, "text")


def test_the_tree_adds_up_tokens_and_cost_by_turn_lane_and_audit(tmp_path, write_trace):
    text = traced(tmp_path, write_trace(tmp_path, ["injection", "oracles"]))

    assert row(text, "audit") == "audit 2.0 s 6,000 80% 280 $0.5000 2 lanes"
    assert row(text, "oracles") == "└─ oracles 2.0 s 3,000 80% 140 $0.2500 2 turns"
    assert row(text, "turn 2") == "│ └─ turn 2 1.0 s 1,500 80% 70 $0.1250 read_file"


def test_a_long_lane_name_is_whole_and_leaves_the_columns_in_line(tmp_path, write_trace):
    name = "part-1/" + "+".join(["access-control"] * 5)

    text = traced(tmp_path, write_trace(tmp_path, [name]))

    assert name in text
    assert len({line.index("$") for line in text.split("\n") if "$" in line}) == 1


def test_one_lane_shows_what_it_said_called_and_was_shown(tmp_path, write_trace):
    text = traced(tmp_path, write_trace(tmp_path, ["injection", "oracles"]), "oracles")

    assert text.index("Thought 2 of oracles") < text.index("path: page2.py") < text.index("text of 2")
    assert "injection" not in text


def test_an_unknown_lane_is_refused_with_the_names_there_are(tmp_path, write_trace):
    with pytest.raises(SetupError, match=r"no lane named 'oracle'\. Its lanes: injection"):
        traced(tmp_path, write_trace(tmp_path), "oracle")


@pytest.mark.parametrize("damage", [b'{"resourceSpans": [{"sco', b"\xff\x00\n", b"[]\n", b'{"resourceSpans": [1]}\n'])
def test_a_torn_or_foreign_line_costs_only_itself(tmp_path, write_trace, damage):
    turns = write_trace(tmp_path)
    whole = traced(tmp_path, turns)
    with (tmp_path / "trace.jsonl").open("ab") as file:
        file.write(damage)

    assert traced(tmp_path, turns) == whole


def test_a_killed_and_resumed_lane_is_one_lane_without_the_pause(tmp_path, write_trace):
    write_trace(tmp_path, killed=True)
    write_trace(tmp_path, start_s=9000, first_turn=3)

    assert row(traced(tmp_path, {}), "injection") == "└─ injection 4.0 s 6,000 80% 280 $0.5000 4 turns"


def test_without_a_trace_file_the_journal_still_gives_the_turns(tmp_path, write_trace):
    turns = write_trace(tmp_path)
    (tmp_path / "trace.jsonl").unlink()

    text = traced(tmp_path, turns)

    assert row(text, "turn 2") == "└─ turn 2 - - - - - read_file"
    assert "times and tokens are missing" in text
