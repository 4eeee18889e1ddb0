import re

import pytest
from markdown_it import MarkdownIt

from laneaudit.reports.formats import render

COMMENT_LIMIT = 65_536


def test_a_finding_gives_a_maintainer_its_place_source_and_fix(make_report, make_finding):
    finding = make_finding(
        attack_path="1. Sign in.\n2. Send `id=1 or 1`.",
        recommendation="Bind it:\n```python\ndb.execute(SQL, [order_id])\n```",
        duplicates=[make_finding()],
    )

    html = MarkdownIt().render(render(make_report(findings=[finding]), "markdown"))

    assert "<h3>High: SQL is built from the request</h3>" in html
    assert "<code>shop/orders.py:12</code>" in html
    assert '<code class="language-py">db.execute(' in html
    assert "<li>Send <code>id=1 or 1</code>.</li>" in html
    assert "<pre><code>db.execute(SQL, [order_id])\n</code></pre>" in html
    assert "1 duplicate merged" in html


def test_source_with_a_fence_of_its_own_stays_in_one_block(make_report, make_finding):
    quote = 'HELP = """\n````\n<b>\n```\n"""'

    tokens = MarkdownIt().parse(render(make_report(findings=[make_finding(quote=quote)]), "markdown"))

    assert [token.content for token in tokens if token.type == "fence"] == [quote + "\n"]


def test_rejected_and_suppressed_findings_are_listed_with_their_reasons(make_report, make_finding):
    rejected = make_finding(verdict="rejected", verdict_reason="It is cast.", guard=make_finding(line=7).locations[0])

    text = render(make_report(rejected=[rejected], suppressed=[make_finding(suppression="Staff only.")]), "markdown")

    assert "It is cast. Guard: `shop/orders.py:7`" in text
    assert "Staff only." in text


@pytest.mark.parametrize("number", [100, 2000])
def test_many_findings_fit_a_comment_and_each_is_shown_or_counted(make_report, make_finding, number):
    findings = [make_finding(f"Flaw {n}", line=n + 1, description="注文 " * 200) for n in range(number)]

    text = render(make_report(findings=findings), "markdown")

    assert len(text.encode()) < COMMENT_LIMIT
    assert "### High: Flaw 0\n" in text
    unlisted = sum(int(more.replace(",", "")) for more in re.findall(r"- and ([\d,]+) more", text))
    assert len(re.findall(r"Flaw \d+", text)) + unlisted == number


@pytest.mark.parametrize("character", ["\U000e0001", "&", "`"])
def test_huge_text_in_every_field_still_fits_a_comment(report_saying, character):
    assert len(render(report_saying(character * 70_000), "markdown").encode()) < COMMENT_LIMIT
