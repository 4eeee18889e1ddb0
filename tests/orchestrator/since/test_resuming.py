"""A run that goes on after its source was edited."""

import re
from functools import partial

import pytest

from laneaudit import (
    AgentRun,
    Lane,
    SetupError,
    Verdict,
    load_report,
    recheck_findings,
    resume_audit,
    run_audit,
    start_agent_audit,
)
from laneaudit.testing import FakeAPI, Fault, ScriptedModel, answers, calls, reports


async def test_a_resume_after_an_edit_buys_again_only_what_the_edit_touched(service, audit, edit, flaw):
    first, _ = await audit(service, flaw)
    edit(service / "images.py", "    os.system", "    # A comment.\n    os.system")
    edit(service / "orders.py", "def find", "\ndef find")
    model = ScriptedModel()
    with FakeAPI(model) as api:
        report = await resume_audit(first.folder, client=api.client())

    assert [("A comment" in prompt.opening, "SELECT" in prompt.opening) for prompt in model.requests] == [(True, False)]
    assert (report.complete, report.coverage.percent) == (True, 100)
    assert [(each.verdict, each.locations[0].start_line) for each in report.findings] == [(Verdict.CONFIRMED, 6)]
    assert load_report(first.folder).findings == report.findings


async def test_a_lane_that_saw_no_edited_file_goes_on_where_it_was(service, edit, flaw):
    lanes = [Lane(name=name, focus="Find flaws.", paths=[f"{name}.py"]) for name in ("images", "orders")]
    model = ScriptedModel(lanes={"orders": [flaw]})
    stops = iter([Fault.NO_CREDIT])
    with FakeAPI(model, faults=lambda prompt: next(stops, None) if prompt.turn else None) as api:
        first = await run_audit(service, lanes, client=api.client(), concurrency=1)
        edit(service / "images.py", "convert", "magick")
        asked = len(model.requests)
        report = await resume_audit(first.folder, client=api.client())

    assert [(prompt.lane, prompt.turn) for prompt in model.requests[asked:]] == [
        ("orders", 1),
        ("images-1", 0),
        ("verify-1", 0),
    ]
    assert (report.complete, report.coverage.percent, len(report.findings)) == (True, 100, 1)


async def test_coding_agents_carry_resume_and_recheck(service, audit, edit, flaw):
    async def work(folder, answer):
        briefs = []
        async with AgentRun(folder) as run:
            while (claim := await run.next_lane()).lane:
                briefs.append(claim.text)
                assert not (await run.finish(claim.lane, answer)).is_error
        return "".join(briefs)

    first, _ = await audit(service, flaw)
    edit(service / "images.py", "convert", "magick")
    folder = await start_agent_audit(service, tier="quick", since=first.folder)
    edit(service / "images.py", "magick", "mogrify")
    with pytest.raises(SetupError, match="laneaudit resume"):
        await work(folder, {})
    await resume_audit(folder)
    briefs = await work(folder, {"summary": "Nothing."})
    recheck = await recheck_findings(folder)
    await work(recheck.folder, {"verdict": "open", "reason": "As before."})

    assert ("mogrify" in briefs, "SELECT" in briefs, load_report(folder).complete) == (True, False, True)
    assert [each.verdict_reason for each in load_report(recheck.folder).findings] == ["As before."]


@pytest.mark.parametrize("random_repo", range(8), indirect=True)
async def test_a_run_that_is_stopped_and_edited_again_and_again_is_finished_on_the_last_source(random_repo, tmp_path):
    rng, repo, folder = random_repo.rng, random_repo.path, tmp_path / "run"
    files, shown = random_repo.files, []
    files["flaw.py"] = [[["def risky(text):"], ["    return eval(text)"]]]

    def hunts(prompt):
        shown.append(prompt.opening)
        flaw = re.search(r"File (\S+),.*\n(?:\d+\t.*\n)*?(\d+)\t(    return eval.*)", prompt.opening)
        said = {"title": "Code injection", "description": "It runs its input.", "cwe": "CWE-95"}
        return reports(flaw[1], line=int(flaw[2]), quote=flaw[3], **said) if flaw else answers()

    model, written = ScriptedModel(calls("list_modules"), hunts, lanes={"recheck": [answers(verdict="open")]}), []
    for attempt in range(4):
        places = random_repo.write()
        faults = [*[None] * rng.randrange(9), Fault.NO_CREDIT] if attempt < 3 else []
        with FakeAPI(model, faults=faults) as api:
            start = partial(resume_audit, folder) if attempt else partial(run_audit, repo, out=folder, concurrency=2)
            report = await start(client=api.client())
        written += random_repo.mutate(spare="flaw.py") if attempt < 3 else []
        files["flaw.py"].insert(0, [[f"STEP = {attempt}"]])

    assert (report.complete, report.coverage.percent) == (True, 100)
    assert all(line[0] in "".join(shown) for line in written if id(line) in places)
    assert [(each.verdict, each.locations[0].start_line) for each in report.findings] == [(Verdict.CONFIRMED, 8)]
