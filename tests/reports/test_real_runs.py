"""Reports of audits that really ran, so that what the engine writes and what the reports read cannot drift apart."""

import io
import re

import pytest
from rich.console import Console

from laneaudit import load_turns, plan_audit, run_audit
from laneaudit.reports.formats import render
from laneaudit.reports.terminal.plan import print_plan
from laneaudit.reports.terminal.trace import print_trace
from laneaudit.testing import ScriptedModel, answers, calls, refuses, reports

FILES = {"orders.py": "def total(order):\n    return eval(order.formula)\n", "logo.png": b"\x89PNG\r\n\x1a\n\0\0"}


def printed(show):
    console = Console(file=io.StringIO(), width=200, color_system=None)
    show(console)
    return " ".join(console.file.getvalue().split())


async def test_the_trace_of_a_run_agrees_with_its_report(make_repo, tmp_path):
    model = ScriptedModel(lanes={"injection": [calls("read_file", path="nowhere.py"), refuses("bio")]})
    report = await run_audit(make_repo(FILES), ["injection", "cryptography"], model=model, out=tmp_path / "run")

    text = printed(lambda console: print_trace(report.folder, console, None, load_turns(report.folder)))

    assert report.input_tokens
    assert (
        f"{report.input_tokens:,} {report.cache_hit_rate:.0%} {report.output_tokens:,} ${report.cost_usd:.4f}" in text
    )
    assert "2 turns (refused)" in text
    assert "read_file (ToolError)" in text


async def test_a_finding_of_a_run_links_to_its_turn(make_repo, tmp_path):
    model = ScriptedModel(calls("list_modules"), reports("orders.py", line=2, quote="return eval(order.formula)"))

    report = await run_audit(make_repo(FILES), ["injection"], model=model, out=tmp_path / "run")

    assert re.search(r'<a href="#step-\d+">Turn 2 of injection</a>', (report.folder / "report.html").read_text())


async def test_half_a_character_from_a_model_breaks_no_format(make_repo, tmp_path):
    flaw = reports("orders.py", line=2, quote="return eval(order.formula)", title="Half \ud83d")
    model = ScriptedModel(calls("search_files", query="\udcbc"), flaw, answers(summary="Half \ud83d"))

    report = await run_audit(make_repo(FILES), ["injection"], model=model, verify=False, out=tmp_path / "run")

    assert "Half" in (report.folder / "report.html").read_text()
    assert "Half" in printed(
        lambda console: print_trace(report.folder, console, "injection", load_turns(report.folder))
    )


async def test_a_plan_shows_its_lanes_costs_and_what_it_leaves_out(make_repo):
    plan = await plan_audit(make_repo(FILES))

    text = printed(lambda console: print_plan(plan, console))

    assert text.startswith("Plan for repo: 2 lines in 1 file")
    assert all(f"${lane.worst_usd:,.2f} {lane.model} {lane.name}" in text for lane in plan.lanes)
    assert "1 path ignored: binary (1)" in text
    assert f"Likely ${plan.likely_usd:.2f}" in text
    assert "Cap $10.00" in text
    assert "likely to buy all of the scope" in text


@pytest.mark.parametrize(
    ("options", "words"), [({"max_usd": 0.01}, "pass --max-usd"), ({"model": "offline"}, "no model reviewed")]
)
async def test_a_plan_says_when_it_will_fall_short_of_a_full_audit(make_repo, options, words):
    plan = await plan_audit(make_repo(FILES), **options)

    assert words in printed(lambda console: print_plan(plan, console))


async def test_a_plan_names_the_riskiest_files_of_a_part_and_where_the_bulk_of_the_scope_is(make_repo):
    files = {f"web/ui/view{n}.py": "x = 1\n" * 3_000 for n in range(3)} | {"api/login.py": "x = 1\n" * 1_000}

    plan = await plan_audit(make_repo(files), tier="quick", max_usd=0.1)

    text = printed(lambda console: print_plan(plan, console))
    assert "lane api/login.py" in text
    assert "Largest web/ui (90%), api (10%)" in text


async def test_the_files_with_the_most_unread_lines_are_named_first(make_repo):
    repo = make_repo({".tool.yml": "a: 1\n", "orders.py": "x = 1\n" * 50})

    report = await run_audit(repo, ["injection"], model=ScriptedModel(refuses()))

    assert "unread lines: orders.py (50 of 50 lines), .tool.yml" in render(report, "text")
