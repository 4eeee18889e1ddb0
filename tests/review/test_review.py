import os
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from laneaudit import Replacement, SetupError, post_review, run_audit
from laneaudit.testing import ScriptedModel, reports, together

FILLER = "".join(f"setting_{number} = {number}\n" for number in range(20))
OLD = f"def old(request):\n    os.system(request.old)\n\n\n{FILLER}"
NEW = "\n\ndef find(request):\n    name = request.args['name']\n    os.system('find ' + name)\n"
SINK, SOURCE = "    os.system('find ' + name)", "    name = request.args['name']"


@pytest.fixture
def pull(github):
    github.push("main", {"app.py": OLD})
    github.push("change", {"app.py": OLD + NEW})
    return github


async def audit(folder, *quotes, path="app.py", **fields):
    """A report with one finding for each quote, at the last place where that stands."""
    text = (folder / path).read_text()
    steps = [
        reports(path, text[: text.rindex(quote)].count("\n") + 1, quote=quote, **{"cwe": "CWE-78"} | fields)
        for quote in quotes
    ]
    return await run_audit(folder, ["injection"], model=ScriptedModel(together(*steps)), verify=False)


def with_patch(report, *parts):
    parts = [Replacement(path=path, start_line=start, end_line=end, lines=lines) for path, start, end, lines in parts]
    return report.model_copy(update={"findings": [report.findings[0].model_copy(update={"replacements": parts})]})


async def test_one_review_comments_on_the_diff_and_has_the_rest_in_its_body(pull):
    posted = await post_review(await audit(pull.repo, f"{SOURCE}\n{SINK}", "os.system(request.old)"), 7)

    [review], [comment] = pull.reviews, pull.comments
    assert (posted.inline, posted.in_body, posted.url[-19:]) == (1, 1, "pullrequestreview-1")
    assert pull.lines_under(comment) == [SOURCE, SINK]
    assert "Flaw at app.py:28" in comment["body"]
    assert "1 in comments on the diff, 1 below" in review["body"]
    assert f"https://github.example/acme/shop/blob/{review['commit_id']}/app.py#L2)" in review["body"]


async def test_the_next_push_gets_only_what_is_new_though_the_old_has_moved_and_is_told_in_other_words(pull):
    await post_review(await audit(pull.repo, SINK, "os.system(request.old)"), 7)
    pull.push("change", {"app.py": f"import os\n{OLD}{NEW}"})

    again = await post_review(await audit(pull.repo, f"{SOURCE}\n{SINK}", "os.system(request.old)", title="Other"), 7)
    pull.push("change", {"app.py": f"import os\n{OLD}{NEW}\n\ndef run(request):\n    os.popen(request.data)\n"})
    more = await post_review(await audit(pull.repo, SINK, "os.popen(request.data)"), 7)

    assert (again.url, again.earlier) == (None, 2)
    assert (more.inline, more.in_body, more.earlier, len(pull.reviews)) == (1, 0, 1, 2)
    assert pull.lines_under(pull.comments[-1]) == ["    os.popen(request.data)"]


async def test_a_finding_is_posted_again_only_when_it_is_worse(pull):
    grades = ["medium", "low", "critical", "high"]

    posted = [await post_review(await audit(pull.repo, SINK, severity=grade), 7) for grade in grades]

    assert [each.inline for each in posted] == [1, 0, 1, 0]


@pytest.mark.parametrize("user", [None, {"login": "auditor", "type": "User"}])
async def test_only_our_own_marks_count_however_many_pages_back_they_are(pull, user):
    pull.user, report = user, await audit(pull.repo, SINK)
    await post_review(report, 7)
    copied = pull.comments.pop() | {"user": {"login": "author", "type": "User"}}
    pull.comments += [copied] * 150 + [{"user": None, "body": None}]

    assert [(await post_review(report, 7)).inline for _ in range(2)] == [1, 0]


async def test_a_mark_in_quoted_source_does_not_count(pull):
    report = await audit(pull.repo, SINK)
    await post_review(report, 7)
    mark = pull.comments.pop()["body"].splitlines()[-1]
    await post_review(await audit(pull.repo, "os.system(request.old)", description=f"```\n{mark}\n```"), 7)

    assert mark in pull.reviews[-1]["body"]
    assert (await post_review(report, 7)).inline == 1


@pytest.mark.parametrize("seed", range(4))
async def test_a_comment_lands_on_the_audited_line_however_the_base_has_moved(github, seed):
    chance = random.Random(seed)
    lines = [f"step_{number}()\n" for number in range(60)]

    def edited(places, text):
        return "".join(line + text * places.count(number) for number, line in enumerate(lines))

    github.push("main", {"web shop/app.py": "".join(lines)})
    github.push("change", {"web shop/app.py": edited(chance.sample(range(35, 60), 3), "eval(request.data)\n")})
    github.push("main", {"web shop/app.py": edited(chance.choices(range(30), k=9), "eval(request.data)\n")})
    github.check_out_the_merge()

    await post_review(await audit(github.repo / "web shop", "eval(request.data)"), 7)

    [comment] = github.comments
    head = github.git("show", "change:web shop/app.py").splitlines()
    assert (comment["path"], comment["line"]) == ("web shop/app.py", len(head) - head[::-1].index("eval(request.data)"))


async def test_a_finding_in_an_uncommitted_edit_is_not_put_on_other_code(pull):
    (pull.repo / "app.py").write_text(OLD + NEW.replace(SINK, "    eval(name)"))

    posted = await post_review(await audit(pull.repo, "eval(name)"), 7)

    assert (posted.inline, posted.in_body) == (0, 1)


async def test_a_patch_within_a_hunk_becomes_one_suggested_change(pull):
    fixed = ["    # ``` ::error::", "    subprocess.run(['find', name])"]
    report = with_patch(await audit(pull.repo, SINK), ("app.py", 29, 29, fixed), ("app.py", 27, 27, ["def find(r):"]))

    await post_review(report, 7)

    [comment] = pull.comments
    assert pull.lines_under(comment) == ["def find(request):", SOURCE, SINK]
    assert "\n".join(["````suggestion", "def find(r):", SOURCE, *fixed, "````"]) in comment["body"]


@pytest.mark.parametrize(
    "part",
    [
        ("app.py", 1, 1, ["import shlex"]),
        ("b.py", 28, 28, []),
        ("app.py", 28, 28, ["    key = 'MASKED_SECRET'"]),
        ("app.py", 28, 28, ["\u202e"]),
    ],
)
async def test_a_patch_that_cannot_be_suggested_whole_and_exactly_is_not_suggested(pull, part):
    await post_review(with_patch(await audit(pull.repo, SINK), ("app.py", 29, 29, ["    pass"]), part), 7)

    [comment] = pull.comments
    assert pull.lines_under(comment) == [SINK]
    assert "```suggestion" not in comment["body"]
    assert "A patch is in" in comment["body"]


async def test_a_models_words_can_neither_suggest_a_change_nor_mention_anyone(pull):
    await post_review(
        await audit(pull.repo, SINK, description="@octocat\n```suggestion\nevil()\n```\n~~~suggestion"), 7
    )

    body = pull.comments[0]["body"]
    assert "`@octocat`" in body
    assert not re.search(r"^[`~]+suggestion", body, re.MULTILINE)


async def test_a_refused_comment_loses_no_finding(pull):
    pull.refusals = [422]

    posted = await post_review(await audit(pull.repo, SINK), 7)

    assert (posted.inline, posted.in_body) == (0, 1)
    assert "Flaw at app.py:29" in pull.reviews[0]["body"]


async def test_hundreds_of_long_findings_fit_one_review(pull):
    report = await audit(pull.repo, SINK, description="注文 " * 2_000)
    many = [report.findings[0].model_copy(update={"id": str(number)}) for number in range(340)]
    report = report.model_copy(update={"findings": many})

    first, second = [await post_review(report, 7) for _ in range(2)]

    assert (first.inline, first.in_body, second.url) == (50, 290, None)


@pytest.mark.parametrize(
    ("options", "hint"),
    [
        ({"token": "wrong-secret"}, "401: Bad credentials"),
        ({"token": "wrong-secret\nsecond line"}, "GITHUB_TOKEN"),
        ({"repository": "acme/other"}, "404"),
        ({"repository": "https://github.example/acme/shop"}, "OWNER/NAME"),
    ],
)
async def test_a_mistake_is_named_without_the_token(pull, options, hint):
    with pytest.raises(SetupError, match=hint) as raised:
        await post_review(await audit(pull.repo, SINK), 7, **options)

    assert "wrong-secret" not in str(raised.value)


@pytest.mark.parametrize(("review", "refusals", "posts"), [("true", [], 1), ("false", [], 0), ("true", [403], 0)])
def test_the_actions_step_posts_if_it_may_and_otherwise_leaves_the_gate_alone(pull, tmp_path, review, refusals, posts):
    programs, pull.refusals = Path(sys.executable).parent, list(refusals)
    pull.push("change", {"cart.py": "import pickle\nfrom flask import request\n\npickle.loads(request.data)\n"})
    command = [programs / "laneaudit", "audit", pull.repo, "--offline", "--diff", "main", "--out", tmp_path / "run"]
    subprocess.run(command, check=True, capture_output=True)
    env = os.environ | {"BIN": programs, "FOLDER": tmp_path / "run", "PULL": "7", "INPUT_REVIEW": review}

    step = subprocess.run(
        ["bash", Path(__file__).parents[2] / ".github/review.sh"], env=env, capture_output=True, text=True
    )

    assert (step.returncode, len(pull.reviews)) == (0, posts)
    assert ("::warning" in step.stdout and "pull-requests: write" in step.stderr) is bool(refusals)
    assert ("cart.py" in [comment["path"] for comment in pull.comments]) is bool(posts)
