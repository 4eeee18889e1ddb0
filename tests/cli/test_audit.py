import json
import shlex
import shutil

import pytest

from laneaudit.testing import Fault, Rates, answers, calls, forever, refuses, reports, verdicts

ONE_LANE = ("--lane", "injection")
FLAW = reports("app.py", 6, severity="high", cwe="CWE-78")


def advice(result):
    """The arguments of the command that an incomplete run says to go on with."""
    return shlex.split(result.err.splitlines()[-1].partition("laneaudit ")[2])


def test_the_demo_finds_planted_flaws_in_both_languages_and_no_look_alike(laneaudit, shop):
    result = laneaudit("audit", shop, "--offline", "--format", "json")

    found = {finding["locations"][0]["function"].rpartition(".")[2] for finding in result.json["findings"]}
    assert (result.code, result.json["complete"], result.json["offline"]) == (0, True, True)
    assert found >= {"thumbnail", "cart", "cashOut"}
    assert not found & {"list_products", "picture", "barcode", "wishlist", "new_api_key", "collect", "setOwner"}


@pytest.mark.parametrize(
    ("steps", "verdict", "options", "code"),
    [
        ([FLAW], "confirmed", [], 0),
        ([FLAW], "confirmed", ["--fail-on", "critical"], 0),
        ([FLAW], "confirmed", ["--fail-on", "HIGH", "--tier", "Quick", "--model", "Claude-Haiku-5-5"], 1),
        ([FLAW], "undecided", ["--fail-on", "low"], 1),
        ([FLAW], "rejected", ["--fail-on", "low"], 0),
        ([FLAW, refuses()], "confirmed", ["--fail-on", "high"], 1),
        ([FLAW, refuses()], "confirmed", ["--fail-on", "critical"], 3),
        ([refuses()], "confirmed", [], 3),
    ],
)
def test_the_exit_code_tells_findings_from_an_incomplete_audit(laneaudit, serve, app, steps, verdict, options, code):
    guard = {"path": "app.py", "start_line": 5, "end_line": 5, "quote": "def ping():"}
    serve(*steps, lanes={"verify": [verdicts(verdict, guard=guard if verdict == "rejected" else None)]})

    assert laneaudit("audit", app, *ONE_LANE, *options).code == code


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--lane", "injektion"], ["injektion", "injection"]),
        (["--model", "home-made"], ["home-made", "--price"]),
        (["--include", "*.rs"], ["scope"]),
        (["--lanes-file", "absent.toml"], ["absent.toml"]),
        (["--lanes-file", "typo.toml"], ["typo.toml", "fokus"]),
        (["--context", "absent.md"], ["absent.md"]),
        (["--price", "3"], ["--price", "2,10"]),
        (["--price", "nan,1"], ["--price"]),
        (["--max-usd", "nan"], ["max"]),
        (["--max-usd", "-1"], ["max"]),
        (["--concurrency", "0"], ["concurrency"]),
        (["--min-coverage", "101"], ["coverage"]),
        (["--context-tokens", "5"], ["context"]),
        (["--offline", "--model", "claude-opus-5-6"], ["--offline", "--model"]),
        (["--tier", "thorough"], ["quick", "deep"]),
        (["--max-uds", "1"], ["--max-usd"]),
    ],
)
def test_a_mistake_exits_2_before_any_request(laneaudit, serve, app, tmp_path, monkeypatch, options, words):
    api = serve()
    monkeypatch.chdir(tmp_path)
    (tmp_path / "typo.toml").write_text('[[lanes]]\nname = "refunds"\nfokus = "Twice?"\n')

    result = laneaudit("audit", app, *options)

    assert (result.code, result.out, api.requests) == (2, "", [])
    assert [word for word in words if word not in result.err] == []


def test_a_missing_key_names_both_ways_forward(laneaudit, app):
    result = laneaudit("audit", app)

    assert result.code == 2
    assert "ANTHROPIC_API_KEY" in result.err
    assert "--offline" in result.err


@pytest.mark.parametrize(
    "command", [["audit", "--offline"], ["plan"], ["index"], ["resume"], ["report"], ["trace"], ["baseline"]]
)
def test_a_missing_path_is_named_and_not_made(laneaudit, tmp_path, command):
    result = laneaudit(*command, tmp_path / "nowhere")

    assert (result.code, result.out) == (2, "")
    assert "nowhere" in result.err
    assert not (tmp_path / "nowhere").exists()


def test_presets_and_a_lanes_file_run_together_with_the_context(laneaudit, serve, app, tmp_path):
    api = serve()
    (tmp_path / "lanes.toml").write_text('[[lanes]]\nname = "refunds"\nfocus = "Twice?"\n')
    (tmp_path / "notes.md").write_text("Clerks are trusted.")

    files = ["--lanes-file", tmp_path / "lanes.toml", "--context", tmp_path / "notes.md"]
    result = laneaudit("audit", app, "--lane", "Injection", *files, "--format", "JSON")

    assert set(result.json["lanes"]) == {"injection", "refunds"}
    assert {"Clerks are trusted." in json.dumps(prompt.body) for prompt in api.model.requests} == {True}


def test_a_model_of_ones_own_is_billed_at_the_given_price(laneaudit, serve, app):
    api = serve(rates={"Home-Made": Rates(3, 7, 3)}, cache=False)

    result = laneaudit("audit", app, *ONE_LANE, "--model", "Home-Made", "--price", "3, 7", "--format", "json")

    assert result.json["cost_usd"] == pytest.approx(api.bill_usd)
    assert api.bill_usd > 0


@pytest.mark.parametrize("allowed", [True, False])
def test_lanes_are_offered_commands_only_when_the_user_allows_it(laneaudit, serve, app, allowed):
    if allowed and not shutil.which("bwrap"):
        pytest.skip("needs bubblewrap")
    api = serve()

    laneaudit("audit", app, *ONE_LANE, *["--allow-commands"] * allowed)

    assert ("run_command" in [tool["name"] for tool in api.model.requests[0].body["tools"]]) == allowed


def test_the_advice_of_a_run_that_ran_out_of_money_completes_it(laneaudit, serve, app, tmp_path):
    serve(FLAW)

    stopped = laneaudit("audit", app, *ONE_LANE, "--max-usd", "0.001", "--out", tmp_path / "it's a run", "--quiet")
    resumed = laneaudit(*advice(stopped), "--format", "json")

    assert (stopped.code, resumed.code, len(resumed.json["findings"])) == (3, 0, 1)


def test_the_advice_of_a_plan_that_the_cap_cut_short_completes_it(laneaudit, serve, make_repo):
    serve()
    body = "".join(f"    total += weigh(order, {number}, 'a long enough argument')\n" for number in range(700))
    repo = make_repo({f"part{number}/code.py": f"def f(order, total):\n{body}" for number in range(6)})

    stopped = laneaudit("audit", repo, "--tier", "quick", "--max-usd", "0.25")

    assert (stopped.code, laneaudit(*advice(stopped)).code) == (3, 0)


def test_the_advice_after_an_outage_completes_the_run_and_keeps_the_gate(laneaudit, serve, app):
    api = serve(FLAW, faults=[None, Fault.NO_CREDIT])

    stopped = laneaudit("audit", app, *ONE_LANE, "--fail-on", "high")
    resumed = laneaudit(*advice(stopped))

    assert (stopped.code, resumed.code) == (3, 1)
    assert "Audit complete" in resumed.out
    assert [request.turn for request in api.requests if request.lane == "injection"] == [0, 1, 1, 2]


def test_a_run_that_cannot_be_stored_exits_3_and_says_how_to_go_on(laneaudit, app, tmp_path):
    obstacle = tmp_path / "run" / "report.md"
    obstacle.mkdir(parents=True)

    stopped = laneaudit("audit", app, "--offline", "--out", tmp_path / "run")
    obstacle.rmdir()

    assert (stopped.code, laneaudit(*advice(stopped)).code) == (3, 0)
    assert obstacle.is_file()


def test_piped_progress_is_plain_lines_that_explain_waits(laneaudit, serve, app):
    serve(FLAW, faults=[Fault.RATE_LIMITED])

    result = laneaudit("audit", app, *ONE_LANE, "--no-verify")

    assert "injection is waiting: rate limited" in result.err
    assert "[1/1] injection: finished; 3 turns, 1 raw finding" in result.err
    assert "\x1b" not in result.err + result.out


def test_quiet_prints_only_the_result(laneaudit, app):
    result = laneaudit("audit", app, "--offline", "--quiet")

    assert result.err == ""
    assert result.out.startswith("Audit complete")


def test_json_logs_are_json_on_every_line_errors_included(laneaudit, serve, app):
    serve(forever(calls("list_modules")), faults=[None, Fault.NO_CREDIT])

    stopped = laneaudit("audit", app, *ONE_LANE, "--log-format", "json", "--verbose")
    refused = laneaudit("audit", app, "--lane", "injektion", "--log-format", "json")

    records = [json.loads(line) for line in (stopped.err + refused.err).splitlines()]
    assert any(record.get("lane") == "injection" and record.get("trace_id") for record in records)
    assert "laneaudit resume" in json.loads(stopped.err.splitlines()[-1])["event"]
    assert records[-1]["level"] == "error"


def test_the_provider_and_the_memory_file_reach_the_engine(laneaudit, serve, app, tmp_path, monkeypatch):
    api = serve(calls("write_notes", text="ping is public."), lanes={"remember": [answers(summary="ping is public.")]})
    for name in ("BASE_URL", "API_KEY"):
        monkeypatch.setenv(f"ANTHROPIC_FOUNDRY_{name}", api.env[f"ANTHROPIC_{name}"])
    monkeypatch.delenv("ANTHROPIC_API_KEY")

    result = laneaudit("audit", app, *ONE_LANE, "--provider", "Foundry", "--memory", tmp_path / "memory.md")

    assert result.code == 0
    assert "ping is public." in (tmp_path / "memory.md").read_text()
