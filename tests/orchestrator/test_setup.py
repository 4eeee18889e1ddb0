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
