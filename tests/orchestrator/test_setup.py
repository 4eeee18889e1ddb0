import re
import stat
from pathlib import Path

import pytest

import laneaudit
from laneaudit import Lane, Price, SetupError, load_report, read_lanes, run_audit, run_audit_sync
from laneaudit.testing import ScriptedModel


@pytest.mark.parametrize(
    ("lanes", "options", "message"),
    [
        (["injektion"], {}, "Did you mean injection"),
        ([], {}, "from 1 to"),
        (["injection", "Injection"], {}, "Two lanes are named"),
        ([Lane(name="a", focus="b", paths=["billing/**"])], {}, "match no file"),
        ([Lane(name="a", focus="b", tools=["read_fiel"])], {}, "Did you mean read_file"),
        ([Lane(name="a", focus="b", model="claude-nonesuch")], {}, "No price is known"),
        (None, {"model": "claude-nonesuch"}, "No price is known"),
        (None, {"model": None}, "ANTHROPIC_API_KEY.*--offline"),
        (None, {"model": None, "price": Price(input=0, output=0)}, "needs a model"),
        (None, {"tier": "thorough"}, "'quick', 'standard' or 'deep'"),
        (None, {"max_usd": float("nan")}, "max_usd"),
        (None, {"max_usd": -1}, "max_usd"),
        (None, {"concurrency": 0}, "concurrency"),
        (None, {"include": ["*.rs"]}, "scope|match"),
        (None, {"context": "no-such-file.md"}, "no-such-file.md"),
        (None, {"tools": [print]}, "@tool"),
    ],
)
async def test_a_mistake_is_named_before_anything_is_spent_or_written(service, tmp_path, lanes, options, message):
    model = ScriptedModel()

    with pytest.raises(SetupError, match=message):
        await run_audit(service, lanes, **{"model": model, "out": tmp_path / "run"} | options)

    assert not model.requests
    assert not (tmp_path / "run").exists()


async def test_a_mistyped_keyword_is_not_passed_over(service):
    with pytest.raises(TypeError, match="max_dollars"):
        await run_audit(service, model="offline", max_dollars=1)


def test_a_run_folder_is_private_whole_and_never_written_over(service):
    report = run_audit_sync(service, model="offline")

    names = {"journal.sqlite", "trace.jsonl", "report.json", "report.md", "report.sarif", "report.html"}
    assert names <= {path.name for path in report.folder.iterdir()}
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (report.folder, *report.folder.iterdir()))
    assert not report.folder.is_relative_to(service)
    assert load_report(report.folder) == report
    assert load_report(report.folder / "report.json").findings == report.findings
    with pytest.raises(SetupError, match="already holds a run"):
        run_audit_sync(service, model="offline", out=report.folder)


@pytest.mark.parametrize("option", ["context", "memory", "out"])
async def test_a_link_planted_in_the_repository_is_not_followed(service, tmp_path, option):
    (tmp_path / "private").write_text("not for the model")
    (service / "notes").symlink_to(tmp_path / "private")

    with pytest.raises(SetupError, match="link inside the audited repository"):
        await run_audit(service, model=ScriptedModel(), **{option: service / "notes"})


def test_a_lanes_file_can_narrow_a_preset_without_repeating_its_focus(tmp_path):
    file = tmp_path / "lanes.toml"
    file.write_text('[[lanes]]\nname = "injection"\npaths = ["api/**"]\nbudget = { max_turns = 5 }\n', "utf-8-sig")

    [lane] = read_lanes(file)

    assert (lane.paths, lane.budget.max_turns) == (["api/**"], 5)
    assert "SQL" in lane.focus


def test_every_public_name_can_be_imported_and_is_documented():
    public = {name: getattr(laneaudit, name) for name in laneaudit.__all__}

    assert [name for name, value in public.items() if not value.__doc__ or value.__doc__.startswith(f"{name}(")] == []


def test_the_reference_names_every_public_name_and_option():
    reference = (Path(__file__).parents[2] / "docs/reference.md").read_text()
    names = [*laneaudit.__all__, *laneaudit.AuditOptions.__annotations__, *laneaudit.ResumeOptions.__annotations__]

    assert [name for name in names if not re.search(rf"`(await )?{name}\b", reference)] == []


def test_a_report_of_the_users_own_is_never_replaced(service, tmp_path):
    (tmp_path / "report.md").write_text("A week's work.")

    with pytest.raises(SetupError, match=r"replace your report\.md"):
        run_audit_sync(service, model="offline", out=tmp_path)

    assert (tmp_path / "report.md").read_text() == "A week's work."


def test_earlier_runs_and_the_baseline_are_not_audited_as_source(service):
    first = run_audit_sync(service, model="offline", out=service / "first")
    (service / "accepted.json").write_bytes((first.folder / "report.json").read_bytes())

    second = run_audit_sync(service, model="offline", baseline=service / "accepted.json")

    assert second.coverage.files == first.coverage.files
    assert "first/report.html" in second.coverage.ignored["report of an earlier audit"]


async def test_an_exclusion_that_matches_nothing_is_pointed_out(service):
    plan = await laneaudit.plan_audit(service, exclude=["images.py", "repo/orders.py"])

    assert [warning for warning in plan.warnings if "--exclude" in warning] == [
        "--exclude matches none of the project's files: repo/orders.py. Globs start at the audited folder."
    ]


async def test_the_sync_call_inside_an_event_loop_says_what_to_use(service):
    with pytest.raises(SetupError, match="await run_audit"):
        run_audit_sync(service, model="offline")
