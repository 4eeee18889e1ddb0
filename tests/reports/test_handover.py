"""The report that an auditor hands over, of real checkouts."""

import re
import subprocess

import anyio
import pytest
from markdown_it import MarkdownIt

from laneaudit import OpenQuestion, Revision, load_report, render, run_audit
from laneaudit.reports.report import FileCoverage
from laneaudit.testing import ScriptedModel, answers, reports

COMMIT = "a" * 40


def git(repo, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *arguments], cwd=repo, capture_output=True, check=True).stdout.decode()


@pytest.fixture
def checkout(service):
    (service / "settings.py").write_text('DB_PASSWORD = "q7Zr4kVx9Lm2Tw8p"\n')
    git(service, "init", "--initial-branch=release/2")
    git(service, "add", ".")
    git(service, "commit", "--message=start")
    git(service, "remote", "add", "origin", "https://me:hunter2@github.example/acme/shop.git")
    return service


async def audit(repo):
    return await run_audit(repo, ["injection"], model=ScriptedModel(reports("orders.py", 5)), verify=False)


async def test_every_format_records_the_commit_and_no_file_holds_the_remotes_password(checkout):
    commit = git(checkout, "rev-parse", "HEAD").strip()

    report = load_report((await audit(checkout)).folder)

    assert report.revision == Revision(commit=commit, branch="release/2", url="https://github.example/acme/shop")
    for text in (render(report, each) for each in ("text", "json", "markdown", "markdown-full", "sarif")):
        assert commit[:12] in text
        assert "release/2" in text
    for name in ("report.md", "report.html"):
        assert f"https://github.example/acme/shop/blob/{commit}/orders.py#L5" in (report.folder / name).read_text()
    assert [file.name for file in report.folder.iterdir() if b"hunter2" in file.read_bytes()] == []


@pytest.mark.parametrize(
    ("change", "dirty", "linked"),
    [
        ("echo '# more' >>orders.py", True, False),
        ("echo '# more' >>orders.py && git add .", True, False),
        ("echo 'x = 1' >new.py", True, True),
        ("rm images.py", True, True),
        ("sed -i 's/$/\\r/' orders.py", False, True),
        ("echo new.py >>.git/info/exclude && echo 'x = 1' >new.py", False, True),
        ("git checkout -q --detach", False, True),
    ],
)
async def test_a_dirty_tree_is_named_and_an_edited_file_gets_no_link(checkout, change, dirty, linked):
    await anyio.run_process(["bash", "-c", change], cwd=checkout)

    report = await audit(checkout)

    text = render(report, "markdown-full")
    assert (report.revision.dirty, "uncommitted changes" in text, "orders.py#L5" in text) == (dirty, dirty, linked)
    assert (report.revision.branch is None) is ("detach" in change)


async def test_code_that_no_commit_holds_has_no_revision(service):
    assert (await audit(service)).revision is None
    git(service, "init")
    assert (await audit(service)).revision is None


@pytest.mark.parametrize(
    ("remote", "address"),
    [
        ("git@github.com:acme/shop.git", "https://github.com/acme/shop"),
        ("git@github.com-work:acme/shop", "https://github.com/acme/shop"),
        ("ssh://git@ssh.github.com:443/acme/shop.git/", "https://github.com/acme/shop"),
        ("https://ci:p@ss/w:rd@gitlab.example:8443/a/b/shop.git?token=t", "https://gitlab.example:8443/a/b/shop"),
        ("git@ssh.dev.azure.com:v3/acme/web/shop", "https://dev.azure.com/acme/web/_git/shop"),
        ("https://github.example/a)[b](javascript:c", None),
        ("javascript://a.example/%0Aalert(1)", None),
        ("file:///srv/git/shop.git", None),
        ("../other.repo/shop", None),
        ("work:acme/shop", None),
    ],
)
async def test_a_remote_gives_a_plain_web_address_or_none(checkout, remote, address):
    git(checkout, "remote", "set-url", "origin", remote)

    assert (await audit(checkout)).revision.url == address


@pytest.mark.parametrize(
    ("url", "rest"),
    [
        ("https://github.com/a/b", f"/blob/{COMMIT}/web/a%20%28b%29.py#L3-L4"),
        ("https://gitlab.example/a/b", f"/-/blob/{COMMIT}/web/a%20%28b%29.py#L3-4"),
        ("https://bitbucket.org/a/b", f"/src/{COMMIT}/web/a%20%28b%29.py#lines-3:4"),
        ("https://codeberg.org/a/b", f"/src/commit/{COMMIT}/web/a%20%28b%29.py#L3-L4"),
    ],
)
def test_a_place_links_to_its_lines_in_the_form_of_its_host(make_report, make_finding, url, rest):
    finding = make_finding(path="a (b).py", line=3, quote="x\ny")

    text = render(
        make_report(findings=[finding], revision=Revision(commit=COMMIT, url=url, folder="web/")), "markdown-full"
    )

    assert f'<a href="{url}{rest}"><code>a (b).py:3-4</code></a>' in MarkdownIt().render(text)


def test_the_document_runs_from_the_commit_to_what_was_not_read(make_report, make_finding):
    grades = ["critical", "high", "high", "info"]
    report = make_report(
        {"files": {"a.py": FileCoverage(lines=40, lines_read=10, unread=[(5, 5), (12, 40)])}},
        findings=[make_finding(f"A | {grade}", severity=grade, impact="x" * 70_000) for grade in grades],
        threat_map="Anyone may order.",
        open_questions=[OpenQuestion(lane="blind", text="Who is staff?")],
    )

    text = render(report, "markdown-full")

    parts = ["Scope", "Summary", "Threat map", "Findings", "Open questions", "What was not read"]
    assert re.findall(r"^## (.+)", text, re.MULTILINE) == parts
    assert re.findall(r"^### \[(.+?)\]", text, re.MULTILINE) == ["C-01", "H-01", "H-02", "I-01"]
    assert "<td>H-02</td>\n<td>A | high</td>\n<td>High</td>" in MarkdownIt().enable("table").render(text)
    assert text.count("x" * 70_000) == 4
    assert text.endswith("| `a.py` | 5, 12-40 |\n")
    assert all("Who is staff?" in render(report, each) for each in ("text", "markdown", "markdown-full"))


def test_a_large_scope_is_given_by_folder_and_adds_up(make_report):
    paths = ["main.py", "api/app.py", *(f"api/v{n % 2}/deep/{n}/views.py" for n in range(100))]

    text = render(make_report({"files": dict.fromkeys(paths, FileCoverage(lines=5, lines_read=5))}), "markdown-full")

    rows = re.findall(r"^\| `(.+)` \| (\d+) \|", text, re.MULTILINE)
    assert rows == [("*", "1"), ("api/*", "1"), ("api/v0/deep/", "50"), ("api/v1/deep/", "50")]


async def test_the_planners_summary_is_the_threat_map(service):
    report = await run_audit(service, model=ScriptedModel(lanes={"plan": [answers(summary="Anyone may order.")]}))

    assert report.threat_map == "Anyone may order."
    assert all("Anyone may order." in (report.folder / name).read_text() for name in ("report.md", "report.html"))


async def test_a_password_beside_a_finding_is_masked_in_the_code_around_it(make_repo):
    repo = make_repo({"settings.py": 'DB_PASSWORD = "q7Zr4kVx9Lm2Tw8p"\nDEBUG = True\n'})

    report = await run_audit(repo, ["injection"], model=ScriptedModel(reports("settings.py", 2, quote="DEBUG = True")))

    findings = (report.folder / "report.html").read_text().partition('<section id="coverage"')[0]
    assert "DB_PASSWORD" in findings
    assert "q7Zr4kVx9Lm2Tw8p" not in findings
