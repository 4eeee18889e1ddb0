"""Text from a repository or a model stays text, whatever it holds."""

import io
import json
import re
import unicodedata

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from laneaudit.reports.escapes import plain
from laneaudit.reports.formats import render, write_reports
from laneaudit.reports.report import Step, Turn
from laneaudit.reports.terminal.findings import print_report
from laneaudit.reports.terminal.trace import print_trace

PIECES = [
    *"`\\<>[]()!#*_|~&:@-=+ \t\n\r\x1b\x9b\u202e\u2028\u00a0aé1.",
    *("```", "\n```\n", "~~~", "    ", "::", "::error::", "##[", "<b>", "<!--", "&#64;", "- ", "1. ", "\n\n", "\n---"),
    *("https://a.example", "www.a.example", "@octocat", "a@b.example", "#12", "[a]: /b", "![a](b)", "x" * 90),
]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=14).map("".join)
quickly = settings(derandomize=True, max_examples=60, deadline=None, database=None)


def assert_safe_to_print(output):
    assert not [char for char in output if unicodedata.category(char) in ("Cc", "Cf", "Zl") and char not in "\n\t"]
    assert not [line for line in output.split("\n") if line.lstrip().startswith("::")]
    assert not re.search(r"##(vso)?\[", output)


def assert_inert(markdown, ours=()):
    """Returns the headings, which only we may write."""
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown, env := {})
    tokens = [*blocks, *(child for block in blocks for child in block.children or ())]
    live = {"html_block", "html_inline", "image", "link_open", "table_open", "blockquote_open"} - set(ours)
    assert not live & {token.type for token in tokens}
    assert not env.get("references")
    for token in tokens:
        if token.type == "text":
            assert not re.search(r"\w://\w|www\.\w|@\w|#\d", token.content)
    return [block.tag for block in blocks if block.type == "heading_open"]


def test_no_report_file_holds_an_escape_a_bidi_trick_or_a_ci_command(report_saying, hostile, tmp_path):
    write_reports(report_saying(hostile), tmp_path, {hostile: [Turn(number=1, text=hostile)]})

    for name in ("report.json", "report.md", "report.sarif", "report.html"):
        assert_safe_to_print((tmp_path / name).read_bytes().decode())


def test_markdown_has_no_html_image_link_or_mention(report_saying, hostile):
    assert_inert(render(report_saying(hostile), "markdown"))


def test_sarif_messages_have_no_html_image_link_or_mention(report_saying, hostile):
    [run] = json.loads(render(report_saying(hostile), "sarif"))["runs"]

    for item in [*run["results"], *run["invocations"][0]["toolExecutionNotifications"]]:
        assert assert_inert(re.sub(r"\nRelated: \[`[\w.:-]+`\]\(1\)$", "", item["message"]["text"])) == []


@quickly
@given(texts)
@example("a\n- \n  -")
@example("- a\n- ```\nb")
@example("`a`@b`c`")
@example("#12https://a.example")
def test_no_text_changes_the_structure_of_the_markdown(report_saying, text):
    markdown = render(report_saying(text), "markdown")

    assert assert_inert(markdown) == ["h2", *["h3"] * 5]
    assert_safe_to_print(markdown)


@quickly
@given(texts)
@example("a|b")
@example("`a\\|b`")
def test_no_text_changes_the_structure_of_the_document(report_saying, text):
    markdown = render(report_saying(f"{text}x"), "markdown-full")

    headings = assert_inert(markdown, ours=["table_open"])
    assert headings == assert_inert(render(report_saying("x"), "markdown-full"), ours=["table_open"])
    assert_safe_to_print(markdown)


@quickly
@given(texts, st.integers(20, 120))
def test_no_text_or_width_puts_a_command_in_the_terminal(report_saying, text, width):
    console = Console(file=io.StringIO(), width=width, color_system=None)

    print_report(report_saying(text), console)

    assert_safe_to_print(console.file.getvalue())


@quickly
@given(texts)
def test_plain_text_is_safe_and_stays_as_it_is_the_second_time(text):
    assert_safe_to_print(plain(text))
    assert plain(plain(text)) == plain(text)


@pytest.mark.parametrize("code", ["use std::error::Error;", "xs[:, ::2]", "Vec::<u8>::new()", "naïve 注文\tשלם"])
def test_ordinary_code_is_left_alone(code):
    assert plain(code) == code


def test_hidden_characters_are_spelled_out():
    assert plain("a\x1b[31m\u202e\udcbc") == r"a\x1b[31m\u202e\udcbc"


def test_source_that_looks_like_terminal_markup_is_printed_as_it_is(make_report, make_finding):
    quote = "re.split('[/#]', ':smile: [bold]x[/bold] [link=a]')"

    assert quote in render(make_report(findings=[make_finding(quote=quote)]), "text")


@pytest.mark.parametrize("whole_lane", [False, True])
def test_a_trace_prints_no_escape_or_command(tmp_path, write_trace, hostile, whole_lane):
    write_trace(tmp_path, [hostile])
    step = Step(name=hostile, arguments={hostile: hostile}, result=hostile)
    console = Console(file=io.StringIO(), color_system=None)

    print_trace(
        tmp_path, console, hostile if whole_lane else None, {hostile: [Turn(number=3, text=hostile, steps=[step])]}
    )

    assert "octocat" in console.file.getvalue()
    assert_safe_to_print(console.file.getvalue())
