"""What a lane may change, and the file that `git apply` takes."""

import codecs
import random
import subprocess

import pytest

from laneaudit import render, take_snapshot
from laneaudit.testing import ScriptedModel, reports
from laneaudit.tools.fixing.patch import make_patch, replacements_of

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
FORMS = [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (b"", "cp1252")]
FORMS += [(codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be")]


@pytest.mark.parametrize("seed", range(60))
def test_any_patch_applies_keeps_the_files_form_and_holds_no_secret(seed, make_repo, tmp_path):
    chance = random.Random(seed)
    (mark, encoding), ending = chance.choice(FORMS), chance.choice(["\n", "\r\n", "\r"])
    name, last = chance.choice(["a.py", "src/a b.py", 'é"x.py']), chance.choice(["", "\n"])
    old = ["# the café", *(f"line_{number} = {number}" for number in range(chance.randint(1, 20)))]
    if seed % 2:
        old.insert(chance.randint(1, len(old)), f"key = '{TOKEN}'")
    new = list(old)
    for number in range(chance.randint(1, 3)):
        start = chance.randint(1, len(new))
        new[start : start + chance.randint(0, 2)] = [f"new_{number} = 'é'"] * chance.randint(number == 0, 2)
    new = new if new != old else [*old, "more = 1"]

    def saved(lines):
        return mark + ("\n".join(lines) + last).replace("\n", ending).encode(encoding)

    root = make_repo({name: saved(old)})
    if seed % 3 == 0:
        subprocess.run(["git", "init", "-q", tmp_path], check=True)
        subprocess.run(["git", "add", "."], cwd=root, check=True)
    snapshot, text = take_snapshot(root), ("\n".join(new) + last).replace(TOKEN, "MASKED_SECRET")
    if not last and TOKEN in old[-1] + new[-1] and old[-1] != new[-1] and TOKEN in "".join(new):
        return  # The secret's own line gains or loses its line end, which is refused.

    patch = make_patch(snapshot, {name: text, "new/b.py": "b = 1\n"})
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch.content, cwd=root, check=True)

    assert ((root / name).read_bytes(), (root / "new/b.py").read_text()) == (saved(new), "b = 1\n")
    assert TOKEN.encode(encoding) not in patch.content
    assert TOKEN not in patch.text
    lines = list(snapshot.sources[name].lines)
    for part in reversed(replacements_of(snapshot, {name: text})):
        lines[part.start_line - 1 : part.end_line] = part.lines
    assert lines == text.splitlines()


@pytest.mark.parametrize(("secret", "shown"), [(TOKEN, "MASKED_SECRET"), ("letmein", "letmein")])
async def test_a_committed_secret_is_removed_by_a_patch_that_does_not_repeat_it(fixing, secret, shown):
    await fixing.audit({"app.py": f"import os\n\nPASSWORD = '{secret}'\n"}, ("app.py", 3))

    await fixing.fix(fixing.submits({"path": "app.py", "old": f"'{shown}'", "new": "os.environ['A']"}, test=None))

    assert secret.encode() not in fixing.apply()
    assert (fixing.root / "app.py").read_text() == "import os\n\nPASSWORD = os.environ['A']\n"
    assert all(secret not in render(fixing.report, each) for each in ("json", "markdown", "sarif"))


@pytest.mark.parametrize(("old", "new"), [("'sesame'", "os.environ['A']"), ("import os", "import os, sys")])
async def test_a_literal_that_only_a_finding_shows_to_be_a_secret_is_not_in_the_patch(fixing, old, new):
    source = "import os\n\nlogin('sesame')\n"
    await fixing.audit({"app.py": source}, model=ScriptedModel(reports("app.py", 3, cwe="CWE-798")))

    await fixing.fix(fixing.submits({"path": "app.py", "old": old, "new": new}, test=None))

    assert b"sesame" not in fixing.apply()
    assert (fixing.root / "app.py").read_text() == source.replace(old, new)


@pytest.mark.parametrize(
    ("path", "old", "new", "why"),
    [
        ("names.py", "absent", "a", "0 times"),
        ("names.py", "name", "a", "unique"),
        ("names.py", "def shout(name):", "def shout(name:", "would not parse"),
        ("names.py", "upper()", "upper('MASKED_SECRET')", "stands for a secret"),
        ("names.py", "", "a = 1", "exists already"),
        ("a.json", "", "{", "would not parse"),
        ("tests/test_names.py", "assert names.is_safe('a.b')", "pass", "proves nothing"),
        ("tests/test_parent.py", "", "a = 1", "proves nothing"),
        ("conftest.py", "", "a = 1", "proves nothing"),
        ("../outside.py", "", "a = 1", "plain path"),
        ("/outside.py", "", "a = 1", "plain path"),
        (".git/hooks/pre-commit", "", "a", "plain path"),
        ("names.py/a.py", "", "a = 1", "not a folder"),
    ],
)
async def test_an_edit_that_is_not_allowed_goes_back_to_the_lane(fixing, path, old, new, why):
    await fixing.audit()

    fix = await fixing.fix(fixing.submits({"path": path, "old": old, "new": new}))

    assert (fixing.results[0].is_error, fix.state, fix.file) == (True, "failed", None)
    assert why in fixing.results[0].text
