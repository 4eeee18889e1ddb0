"""The page, opened from disk in a real browser."""

import os
import shutil

import pytest
from playwright.async_api import async_playwright, expect

from laneaudit import load_report, run_audit
from laneaudit.reports.formats import write_reports
from laneaudit.reports.report import FileCoverage, LaneReport, Step, Turn
from laneaudit.testing import ScriptedModel, reports

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
async def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        (pytest.fail if "CI" in os.environ else pytest.skip)("chromium is not on PATH")
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="module")
async def tab(browser):
    page = await browser.new_page()
    page.set_default_timeout(20_000)
    return page


@pytest.fixture
async def visit(tab, tmp_path):
    """Open a report. The test fails if the page logs an error, breaks its own policy or asks for anything else."""
    trouble = []
    watchers = {
        "pageerror": lambda error: trouble.append(error),
        "console": lambda message: trouble.append(message.text),
        "request": lambda request: "report.html" in request.url or trouble.append(request.url),
    }

    async def visit(report, turns=(), anchor=""):
        write_reports(report, tmp_path, dict(turns))
        await tab.goto((tmp_path / "report.html").as_uri() + anchor)
        return tab

    for event, watcher in watchers.items():
        tab.on(event, watcher)
    yield visit
    for event, watcher in watchers.items():
        tab.remove_listener(event, watcher)
    assert trouble == []


async def titles(page):
    return await page.locator(".panel > .finding:visible > summary .title").all_text_contents()


async def test_findings_can_be_filtered_by_text_severity_verdict_and_lane(visit, make_report, make_finding):
    findings = [
        make_finding("Query", verdict="confirmed"),
        make_finding("Replay", severity="low", lanes=["signatures"]),
    ]
    others = {"rejected": [make_finding("Cast", verdict="rejected")], "suppressed": [make_finding("Known")]}
    page = await visit(make_report(findings=findings, **others))
    assert await titles(page) == ["Query", "Replay", "Cast", "Known"]

    await page.select_option("#verdict", "rejected")
    assert await titles(page) == ["Cast"]
    await page.select_option("#verdict", "")
    await page.select_option("#lane", "injection")
    assert await titles(page) == ["Query", "Cast", "Known"]
    await page.keyboard.press("/")
    await page.keyboard.type("KNOWN")
    assert await titles(page) == ["Known"]
    await page.get_by_role("checkbox", name="low").check()
    await expect(page.locator("#matches")).to_have_text("The filters show 0 of 4.")


async def test_a_finding_shows_highlighted_source_and_its_duplicates(visit, make_report, make_finding):
    finding = make_finding(quote="if name:\n    run('x')", duplicates=[make_finding("Same flaw", line=13)])
    page = await visit(make_report(findings=[finding]), anchor="#finding-id13")

    assert await page.locator(".source .k").first.text_content() == "if"
    assert await page.locator(".source").first.inner_text() == "if name:\n    run('x')\n"
    await expect(page.locator("#finding-id13 figcaption")).to_be_visible()


async def test_a_finding_links_to_the_call_that_reported_it_and_back(
    visit, make_report, make_finding, write_trace, tmp_path
):
    report = make_report(findings=[make_finding("Query", origin=("injection", 2, 0))])
    page = await visit(report, write_trace(tmp_path, ["oracles", "injection"]))

    await page.get_by_role("link", name="Turn 2 of injection").click()

    for words in ("injection \u203a turn 2", "page2.py", "text of 2", "1,200 (80%)", "$0.1250"):
        await expect(page.locator("#inspector")).to_contain_text(words)
    await page.locator("#inspector").get_by_role("link", name="Query").click()
    await expect(page.locator("#finding-id12 summary")).to_be_focused()


async def test_the_waterfall_works_by_keyboard_and_by_mouse(visit, make_report, write_trace, tmp_path):
    page = await visit(make_report(), write_trace(tmp_path), "#trace")
    heading = page.locator("#inspector h2")

    await page.locator("#waterfall").focus()
    for key in ("ArrowDown", "ArrowRight", "End", "z"):
        await page.keyboard.press(key)
    await expect(heading).to_have_text("turn 2")
    await expect(page.locator("#axis")).to_contain_text("Zoomed to turn 2")

    await page.get_by_role("treeitem").filter(has_text="turn 1").click()
    await page.get_by_role("treeitem").filter(has_text="sonnet").click()
    await expect(page.locator("#inspector")).to_contain_text("Thought 1 of injection")
    await page.get_by_role("treeitem").filter(has_text="turn 2").dblclick()
    await expect(page.locator("#axis")).not_to_contain_text("Zoomed")


async def test_without_a_trace_file_the_steps_are_there_without_times(visit, make_report):
    turns = {"injection": [Turn(number=1, steps=[Step(name="read_notes", arguments={}, result="No notes.")])]}

    page = await visit(make_report(), turns, "#step-3")

    await expect(page.locator("#inspector")).to_contain_text("No notes.")
    await expect(page.locator("#trace")).to_contain_text("times and tokens are missing")


async def test_a_long_trace_draws_only_the_rows_in_view(visit, make_report, write_trace, tmp_path):
    page = await visit(make_report(), write_trace(tmp_path, turns=500), "#trace")

    await page.locator("#unfold-steps").click()
    await page.locator("#waterfall").press("End")

    await expect(page.locator("#inspector")).to_contain_text("text of 500")
    assert await page.get_by_role("treeitem").count() < 60


async def test_the_coverage_map_sizes_files_by_lines_and_leads_to_what_is_unread(visit, make_report):
    files = {
        "a/big.py": FileCoverage(lines=300, lines_read=300),
        "a/small.py": FileCoverage(lines=100, lines_read=50, unread=[(51, 100)], unread_functions=["refund"]),
        "a/empty.py": FileCoverage(lines=0, lines_read=0),
    }
    page = await visit(make_report({"files": files}), anchor="#coverage")
    big, small = (page.locator("#map .tile", has_text=name) for name in ("big.py", "small.py"))

    assert (await big.bounding_box())["width"] / (await small.bounding_box())["width"] == pytest.approx(3, abs=0.1)
    await small.click()
    await expect(page.locator("#files tr")).to_have_text(["a/small.pyUnread: refundUnread lines: 51-10010050%"])


async def test_cost_is_shown_by_stage_and_by_lane(visit, make_report):
    page = await visit(make_report(), anchor="#cost")

    await expect(page.locator("h1")).to_be_in_viewport()
    rows = [" ".join(text.split()) for text in await page.locator("#cost tbody tr").all_inner_texts()]
    assert rows == ["hunt 3,000 80% 0 0 $0.2500", "injection hunt, sonnet finished 2 0 0 3,000 80% 0 0 $0.2500"]


async def test_the_page_follows_the_system_theme_until_it_is_switched(visit, make_report):
    page = await visit(make_report())
    background = "getComputedStyle(document.documentElement).backgroundColor"
    light = await page.evaluate(background)

    await page.emulate_media(color_scheme="dark")
    assert await page.evaluate(background) != light
    await page.locator("#theme").press("Enter")
    assert await page.evaluate(background) == light


async def test_hostile_text_stays_text_in_every_section(visit, report_saying, hostile, write_trace, tmp_path):
    write_trace(tmp_path, [hostile], turns=1)
    step = Step(name=hostile, arguments={hostile: hostile}, result=hostile)
    page = await visit(report_saying(hostile), {hostile: [Turn(number=1, text=hostile, steps=[step])]})

    for anchor in ("#findings", "#coverage", "#cost", "#step-1", "#step-3", "#step-4"):
        await page.goto(page.url.partition("#")[0] + anchor)
        section = page.locator("section:visible")
        await expect(section).to_contain_text("<img src=https://evil.example/a.png")
        assert not set(await section.text_content()) & set("\x1b\x9b\u202e\u2066")
    assert await page.locator("img, a:not([href^='#'])").count() == 0
    assert await page.locator("script").count() == 3


async def test_the_policy_stops_a_script_that_is_not_ours(browser, make_report, make_finding, tmp_path):
    write_reports(make_report(findings=[make_finding()]), tmp_path, {})
    path = tmp_path / "report.html"
    path.write_text(path.read_text().replace('type="module">', 'type="module">document.title = "changed";'))
    page = await browser.new_page()

    await page.goto(path.as_uri())

    assert await page.title() == "Audit complete: shop"
    await expect(page.get_by_text("Bind it as a parameter.")).to_be_visible()
    await expect(page.locator("#cost")).to_be_visible()


async def test_a_finding_shows_the_code_around_it_even_after_the_source_has_gone(tab, make_repo, tmp_path):
    repo = make_repo({"a.py": "".join(f"step_{number}()\n" for number in range(1, 30))})
    await run_audit(
        repo, ["injection"], model=ScriptedModel(reports("a.py", 9, quote="step_9()")), out=tmp_path / "run"
    )
    shutil.rmtree(repo)

    report = load_report(tmp_path / "run")
    await tab.goto((report.folder / "report.html").as_uri())

    assert (await tab.locator(".source").inner_text()).split() == [f"step_{number}()" for number in range(3, 16)]
    await expect(tab.locator(".quoted [data-line='9']")).to_have_text("step_9()")
    assert not any("step_8" in (report.folder / name).read_text() for name in ("report.json", "report.md"))


async def test_a_partial_report_says_why_money_is_left_how_to_go_on_and_what_is_unread(visit, make_report, tmp_path):
    coverage = {"lines_read": 10, "files": {"a.py": FileCoverage(lines=40, lines_read=10, unread=[(5, 5), (12, 40)])}}
    lanes = {"blind": LaneReport(model="m", ending="out_of_money")}
    page = await visit(make_report(coverage, complete=False, lanes=lanes, cost_usd=0.3, max_usd=0.6, usd_to_finish=1))

    await expect(page.locator("header")).to_contain_text("$0.30 of the $0.60 cap is unspent, because")
    await expect(page.locator(".next code")).to_have_text(f"laneaudit resume {tmp_path} --max-usd 3")
    await page.get_by_role("link", name="lines that were not read").click()
    await expect(page.locator("#unread").get_by_text("5, 12-40")).to_be_in_viewport()


async def test_a_files_count_of_findings_leads_to_them(visit, make_report, make_finding):
    paths = ["a.py", "it's 注文/a.py", "A.py"]
    findings = [make_finding(path, path, line) for line, path in enumerate(paths, 1)]
    files = dict.fromkeys(paths, FileCoverage(lines=9, lines_read=9))
    page = await visit(make_report({"files": files}, findings=findings), anchor="#coverage")

    await page.locator("#files tr", has_text="注文").get_by_role("link").click()

    assert await titles(page) == ["it's 注文/a.py"]


async def test_a_failed_call_is_marked_on_folded_rows_and_can_be_filtered_for(visit, make_report):
    good, bad = Step(name="read_notes", arguments={}), Step(name="read_file", arguments={}, is_error=True)
    turns = {"fine": [Turn(number=1, steps=[good])], "slips": [Turn(number=1), Turn(number=2, steps=[good, bad])]}
    page = await visit(make_report(), turns, "#trace")
    rows = page.get_by_role("treeitem")

    await expect(rows.filter(has=page.get_by_label("1 failed"))).to_contain_text(["audit", "slips"])
    await page.get_by_label("Only what failed").check()
    await expect(rows.locator(".label span")).to_have_text(["audit", "slips", "turn 2", "read_file"])


async def test_a_narrow_window_shows_every_column_and_breaks_no_word(visit, make_report, make_finding):
    finding = make_finding(path="services/payments/refunds/handlers.py", duplicates=[make_finding(line=9)])
    page = await visit(make_report(findings=[finding]))
    await page.set_viewport_size({"width": 375, "height": 700})
    misfits = """() => {
        const words = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = new Range();
        while (walker.nextNode()) {
            for (const word of walker.currentNode.data.matchAll(/\\w+/g)) {
                range.setStart(walker.currentNode, word.index);
                range.setEnd(walker.currentNode, word.index + word[0].length);
                const boxes = [...range.getClientRects()];
                if (boxes.length > 1 || boxes[0]?.right > innerWidth) words.push(word[0]);
            }
        }
        return words;
    }"""

    for section in ("findings", "coverage", "cost", "trace"):
        await page.locator(f"nav [href='#{section}']").click()
        assert await page.evaluate(misfits) == []
    await page.set_viewport_size({"width": 1280, "height": 720})


async def test_paper_is_light_even_after_the_dark_button(visit, make_report):
    page = await visit(make_report())
    await page.emulate_media(color_scheme="light")
    ink = "getComputedStyle(document.body).color"
    light = await page.evaluate(ink)

    await page.locator("#theme").click()
    await page.emulate_media(media="print")
    printed = await page.evaluate(ink)
    await page.emulate_media(media="screen")

    assert printed == light != await page.evaluate(ink)
