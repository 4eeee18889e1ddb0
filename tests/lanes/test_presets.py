from typing import get_args, get_type_hints

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from laneaudit import SetupError
from laneaudit.lanes.presets import PRESETS, SYSTEM_PROMPT, brief, preset_lane
from laneaudit.orchestrator.stages.judge import SameFlaws
from laneaudit.orchestrator.stages.verdicts import Checks


def fitting(path):
    return {name for name, preset in PRESETS.items() if preset.fits(path)}


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_says_what_to_seek_and_confirm_and_how_to_rate_it(name):
    lane = preset_lane(f" {name.upper()} ")

    assert lane.name == name
    headings = [line for line in lane.focus.splitlines() if line.startswith("## ")]
    assert headings == ["## Look for", "## Confirm", "## Rate"]


def test_a_mistyped_preset_names_the_nearest_and_all_the_others():
    with pytest.raises(SetupError, match=r"'injektion'\. Did you mean injection\? .*arithmetic, oracles"):
        preset_lane("injektion")


def test_presets_fit_files_by_their_type():
    application = fitting("app/views.py")

    assert fitting("src/Vault.SOL") == {
        "contract-logic",
        "ordering",
        "integrations",
        "reentrancy",
        "contract-access",
        "arithmetic",
        "oracles",
        "signatures",
    }
    assert fitting("src/parse.c") == application | {"memory-safety"}
    assert fitting("templates/page.html") == {"injection", "data-exposure"}
    assert fitting("app/makefile.py") == fitting("bin/serve") == application
    for path in (".github/workflows/ci.yml", "Dockerfile", "deploy/Dockerfile.prod", "main.tf", ".htaccess"):
        assert fitting(path) == {"configuration"}


@settings(max_examples=50, derandomize=True, database=None)
@given(st.text("aA./ycs"))
def test_every_file_fits_a_preset(path):
    assert fitting(path)


@pytest.mark.parametrize(("name", "answer"), [("verifier", Checks), ("judge", SameFlaws)])
def test_a_brief_names_the_fields_of_its_answer(name, answer):
    assert all(f"`{field}`" in brief(name) for field in answer.model_fields)


def test_no_prompt_asks_for_the_models_private_reasoning_which_the_api_refuses():
    briefs = [brief(name) for name in get_args(get_type_hints(brief)["name"])]

    for prompt in (SYSTEM_PROMPT, *briefs, *(preset.focus for preset in PRESETS.values())):
        assert not any(word in prompt.lower() for word in ("reasoning", "thinking", "scratchpad", "step by step"))
