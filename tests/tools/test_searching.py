import json
import re
import shutil
import subprocess

import anyio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

needs_ripgrep = pytest.mark.skipif(not shutil.which("rg"), reason="ripgrep is not installed")

FILES = {
    "app/a.yml": "alpha: 1\n\n  beta: (ab)+\nnaïve: aab\x0cb\nALPHA: a.b\n",
    "app/b.yml": "b\nab ab ab\n\n\nno final break a",
    "app/empty.yml": "",
    "deploy.sh": "\na b\n" + "".join(f"echo a{number}b\n" for number in range(400)),
    "README.md": "alpha and beta\n",
}


@pytest.fixture(scope="module")
def lane(tmp_path_factory, lane_on):
    root = tmp_path_factory.mktemp("searched")
    for path, text in FILES.items():
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_text(text, encoding="utf-8")
    return lane_on(root)


def ripgrep(lane, *arguments):
    command = ["rg", "--no-config", "--no-ignore", "--json", *arguments, "."]
    lines = subprocess.run(command, cwd=lane.workspace.snapshot.root, capture_output=True).stdout.splitlines()
    matches = [event["data"] for event in map(json.loads, lines) if event["type"] == "match"]
    return sorted((match["path"]["text"].removeprefix("./"), match["line_number"]) for match in matches)


async def search(lane, pattern, **arguments):
    hits, path = [], None
    for row in "\n".join(await lane.pages("search_code", pattern=pattern, **arguments)).split("\n"):
        if row.startswith("File "):
            path = row.split()[1]
        elif hit := re.match(r"(\d+)>", row):
            hits.append((path, int(hit[1])))
    return hits


atoms = st.sampled_from(["a", "b", ".", r"\s", r"\d", "[^a]", "ï", "(a|b)", r"\.", "alpha"])
terms = st.builds("{}{}".format, atoms, st.sampled_from(["", "", "*", "+", "?", "{2}"]))
patterns = st.builds(
    "{}{}{}".format,
    st.sampled_from(["", "^", "(?i)"]),
    st.lists(terms, min_size=1, max_size=3).map("".join),
    st.sampled_from(["", "$"]),
)


@needs_ripgrep
@settings(derandomize=True, max_examples=60, deadline=None)
@given(patterns)
async def test_a_pattern_matches_the_lines_that_ripgrep_matches(lane, pattern):
    assert sorted(await search(lane, pattern)) == ripgrep(lane, "-e", pattern)


@needs_ripgrep
@pytest.mark.parametrize("query", ["(ab)+", "a.b", "ï", "echo", "ALPHA", "absent"])
async def test_a_string_is_found_where_ripgrep_finds_it_in_sorted_order(lane, query):
    entries = json.loads(await lane("search_files", query=query))
    while entries and "more" in entries[-1]:
        offset = int(entries.pop()["more"].rpartition("=")[2])
        entries += json.loads(await lane("search_files", query=query, offset=offset))

    assert [(entry["file"], entry["line"]) for entry in entries] == ripgrep(lane, "-F", "-e", query)


async def test_files_in_scope_come_first_and_a_path_narrows(lane):
    assert await search(lane, "alpha") == [("app/a.yml", 1), ("README.md", 1)]
    assert await search(lane, "alpha", path="*.md") == [("README.md", 1)]
    assert await search(lane, "^b", path="app") == await search(lane, "^b", path="./app/b.yml") == [("app/b.yml", 1)]
    assert "No file" in await lane.error("search_code", pattern="a", path="absent/")


@pytest.mark.parametrize("extension", ["md", ".md", "*.MD"])
async def test_an_extension_narrows_however_it_is_written(lane, extension):
    assert json.loads(await lane("search_files", query="alpha", extension=extension)) == [
        {"file": "README.md", "line": 1}
    ]


async def test_only_the_lines_that_a_search_shows_count_as_shown(lane):
    lane = lane.afresh()

    text = await lane("search_code", pattern="a(7|9)b", context_lines=2)

    assert lane.shown == {("deploy.sh", line) for line in lane.rows(text)}
    assert re.findall(r"^\d+>?", text, re.MULTILINE) == ["8", "9", "10>", "11", "12>", "13", "14"]


@pytest.mark.parametrize(
    ("pattern", "advice"), [("(?<=a)b", "look-around"), ("(a", "missing )"), ("(.{999}){1}.{999}", "too large")]
)
async def test_a_pattern_that_cannot_run_says_why(lane, pattern, advice, capfd):
    assert advice in await lane.error("search_code", pattern=pattern)
    assert capfd.readouterr().err == ""


async def test_a_match_in_a_huge_line_is_shown_in_a_window_while_other_tasks_go_on(lane_with):
    lane = lane_with({"a.yml": "a: 1\n", "bundle.js": "var a=1;" + "a" * 2_000_000 + "!needle();\n"})
    ticks = 0

    async def tick():
        nonlocal ticks
        while True:
            await anyio.lowlevel.checkpoint()
            ticks += 1

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(tick)
        backtracking = await lane("search_code", pattern="(a+)+$")
        tasks.cancel_scope.cancel()
    text = await lane("search_code", pattern="needle")

    assert backtracking == "No matches."
    assert ticks > 1
    assert "aaa!needle(); [columns" in text
    assert len(text) < 500
    assert not lane.shown


async def test_a_dependency_is_searched_only_when_it_is_named(lane_with):
    installed = {"node_modules/pad/package.json": "{}", "node_modules/pad/src/index.js": "eval(text);\n"}
    lane = lane_with({"package.json": '{"dependencies": {"pad": "1"}}', "app.js": "eval(1);\n", **installed})

    assert await search(lane, "eval") == [("app.js", 1)]
    assert await search(lane, "eval", path="node_modules/pad") == [("node_modules/pad/src/index.js", 1)]
    assert "node_modules/" in await lane("list_modules")
    assert "src/" in await lane.error("get_module_skeletons", module="node_modules/pad")


async def test_a_large_repository_gives_its_matches_in_order(lane_with):
    filler = f"key: {'value ' * 15}\n" * 2_000
    lane = lane_with({f"part_{n:02}.yml": filler + "needle: 1\n" * (n % 5 == 0) for n in range(11)})

    assert await search(lane, r"ne+dle") == [(f"part_{n:02}.yml", 2_001) for n in (0, 5, 10)]
    assert await search(lane, r"ne+dle", path="part_1*") == [("part_10.yml", 2_001)]
    assert "or more matches" in await lane("search_code", pattern="key")
