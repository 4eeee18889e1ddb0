"""Links, history and printing, where browsers differ. WebDriver drives both as they are shipped."""

import base64
import io
import os
import shutil

import pytest
from pypdf import PdfReader
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.print_page_options import PrintOptions
from selenium.webdriver.support.ui import Select, WebDriverWait

from laneaudit import OpenQuestion, Revision
from laneaudit.reports.formats import write_reports
from laneaudit.reports.report import FileCoverage

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
COMMIT = "3f2a9c1d07be" * 3 + "abcd"


def program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    return path or (pytest.fail if "CI" in os.environ else pytest.skip)(f"{names[0]} is not on PATH")


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    if request.param == "firefox":
        start, service = webdriver.Firefox, webdriver.FirefoxService(program("geckodriver"))
        options, flags = webdriver.FirefoxOptions(), []
        options.binary_location = program("firefox", "firefox-esr")
    else:
        start, service = webdriver.Chrome, webdriver.ChromeService(program("chromedriver"))
        options, flags = webdriver.ChromeOptions(), QUIET + ["--no-sandbox"] * (os.geteuid() == 0)
        options.binary_location = program("chromium")
    for flag in ("--headless", *flags):
        options.add_argument(flag)
    with start(options=options, service=service) as driver:
        driver.set_window_size(1200, 800)
        yield driver


@pytest.fixture
def findings(make_finding):
    return [
        make_finding(
            f"Flaw {number}.",
            path=f"shop/file{number % 3}.py",
            line=number + 1,
            quote=f"run({'argument, ' * 40}last{number})",
            severity="high" if number < 30 else "low",
            origin=("injection", 1, 0),
        )
        for number in range(36)
    ]


@pytest.fixture
def publish(make_report, write_trace, tmp_path):
    turns = write_trace(tmp_path)

    def publish(findings, **fields):
        write_reports(make_report(findings=findings, **fields), tmp_path, turns)
        return (tmp_path / "report.html").as_uri()

    return publish


def find(browser, selector):
    return browser.find_element(By.CSS_SELECTOR, selector)


def printed(browser):
    # ChromeDriver's own print command has a short, fixed timeout, which a busy machine can miss.
    if isinstance(browser, webdriver.Chrome):
        pdf = browser.execute_cdp_cmd("Page.printToPDF", {})["data"]
    else:
        pdf = browser.print_page(PrintOptions())
    return PdfReader(io.BytesIO(base64.b64decode(pdf)))


def place(browser):
    """What a reader would call the same place, once the page has taken note of it."""
    return browser.execute_async_script("""
        const ids = (selector) => [...document.querySelectorAll(selector)].map((node) => node.id);
        const focused = document.activeElement, top = Math.round(focused.getBoundingClientRect().top);
        requestAnimationFrame(() => setTimeout(arguments[0], 0, {
            section: ids("main > section:not([hidden])"),
            listed: ids(".finding:not([hidden])"),
            open: ids(".finding[open]"),
            focus: [focused.closest("[id]")?.id, focused.localName],
            top,
            in_view: top >= 0 && top < innerHeight,
        }));
    """)


def wait_for_place(browser, **expected):
    try:
        WebDriverWait(browser, 10, 0.05).until(lambda _: (now := place(browser)) == now | expected)
    finally:
        assert place(browser) == place(browser) | expected


def test_a_copied_link_opens_the_same_finding_after_others_are_found_or_it_is_merged(browser, publish, findings):
    browser.get(publish(findings[10:]))
    find(browser, "#finding-id21 > summary .title").click()
    link = browser.current_url
    merged = findings[5].model_copy(update={"duplicates": [findings[20]]})

    for later in (findings, [*findings[:5], merged, *findings[21:]]):
        publish(later)
        browser.get("about:blank")
        browser.get(link)

        wait_for_place(browser, focus=["finding-id21", "summary"], in_view=True)
        assert "last20" in find(browser, "#finding-id21").text


def test_a_link_to_a_finding_that_is_gone_says_so(browser, publish, findings):
    browser.get(publish(findings) + "#finding-gone")

    assert "not in this report" in find(browser, "#missing").text


def test_reload_and_back_return_to_the_same_place(browser, publish, findings):
    browser.get(publish(findings))
    find(browser, "#only-high").click()
    Select(find(browser, "#file")).select_by_value("shop/file1.py")
    find(browser, "#search").send_keys("flaw")
    find(browser, "#finding-id26 > summary .title").click()
    before = place(browser)
    before["top"] = pytest.approx(before["top"], abs=2)
    assert (len(before["listed"]), before["focus"]) == (10, ["finding-id26", "summary"])

    browser.refresh()
    wait_for_place(browser, **before)

    browser.get("about:blank")
    browser.back()
    wait_for_place(browser, **before)

    find(browser, "#finding-id26 a[href^='#step']").click()
    wait_for_place(browser, section=["trace"])
    browser.refresh()
    assert "page1.py" in find(browser, "#inspector").text
    browser.back()
    wait_for_place(browser, **{name: before[name] for name in ("section", "listed", "open")})
    wait_for_place(browser, focus=["finding-id26", "a"], in_view=True)


def test_the_summary_leads_to_a_finding_that_a_filter_hides(browser, publish, findings):
    browser.get(publish(findings))
    find(browser, "#only-low").click()

    browser.find_element(By.LINK_TEXT, "H-02").click()

    wait_for_place(browser, focus=["finding-id2", "summary"], in_view=True)


@pytest.mark.parametrize("section", ["findings", "trace"])
def test_print_gives_the_whole_report_whatever_is_on_screen(browser, publish, findings, section):
    files = {f"unread{n}.py": FileCoverage(lines=90, lines_read=9, unread=[(10, 50 + n)]) for n in range(25)}
    revision = Revision(commit=COMMIT, url="https://github.example/acme/shop")
    extras = {
        "threat_map": "Anyone may order.",
        "open_questions": [OpenQuestion(lane="blind", text="Who is an admin?")],
    }
    browser.get(publish(findings, coverage={"files": files, "lines_read": 9}, revision=revision, **extras))
    for control in ("#only-low", "#theme", f"nav [href='#{section}']"):
        find(browser, control).click()

    pages = printed(browser).pages

    text = "".join("".join(page.extract_text() for page in pages).split())
    order = [COMMIT, "Summary", "Anyonemayorder.", "last0)", "last35)", "$0.2500", "Whoisanadmin?", "Whatwasnotread"]
    assert sorted(order, key=text.index) == order
    assert [number for number in range(36) if f"last{number})" not in text] == []
    assert [n for n in range(25) if f"unread{n}.py10-{50 + n}" not in text] == []
    links = [note.get_object().get("/A", {}).get("/URI") for page in pages for note in page.get("/Annots", ())]
    assert f"https://github.example/acme/shop/blob/{COMMIT}/shop/file2.py#L36" in links
    assert len(pages) <= 15
