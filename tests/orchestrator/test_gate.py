"""Whatever is done to a baselined repository, a new flaw is never suppressed and an untouched one is never fixed."""

import random
import subprocess
from dataclasses import dataclass, field, replace

import pytest

from laneaudit import run_audit, write_baseline
from laneaudit.testing import ScriptedModel, reports

INPUT = 'request.args["q"]'


@dataclass
class Handler:
    """A function with one injection or more. `accepted` says that it is as the baseline saw it."""

    name: str
    path: str
    value: str
    guarded: bool = True
    sinks: list[str] = field(default_factory=lambda: ["os.system(command)"])
    padding: str = ""
    accepted: bool = True

    def __str__(self):
        body = "".join(f"    {line}\n" for line in (f"command = {self.value}", *self.sinks))
        return "@admin_required\n" * self.guarded + f"def {self.name}(job):\n{self.padding}{body}\n\n"


def edit(handlers, rng, number):
    """One random edit. A handler that it makes newly dangerous is no longer `accepted`."""
    one = rng.choice(handlers)
    match rng.choice(["unguard", "feed", "join", "copy", "comment", "shuffle", "rename", "move"]):
        case "unguard":
            one.guarded = one.accepted = False
        case "feed":
            one.value, one.accepted = INPUT, False
        case "join":
            one.sinks, one.accepted = [*one.sinks, rng.choice(["os.system(command)", f"os.system({INPUT})"])], False
        case "copy":
            handlers.append(replace(one, name=f"copy_{number}", path=rng.choice("ab"), accepted=False))
        case "comment":
            one.padding += "    # Reviewed.\n\n"
        case "shuffle":
            rng.shuffle(handlers)
        case "rename" if not one.name.startswith("copy"):
            one.name = f"renamed_{number}"
        case "move":
            one.path = rng.choice("abc")


def write(make_repo, handlers):
    head = "import os\n\nfrom flask import request\n\n\n"
    return make_repo({f"{path}.py": head + "".join(str(h) for h in handlers if h.path == path) for path in "abc"})


def commit(repo):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], ["commit", "-m", "Begin"]):
        subprocess.run([*git, *command], cwd=repo, check=True, capture_output=True)


def hunter(repo, handlers, rng):
    """It reports each handler at the line that builds the command, at its sinks, or at all of them."""
    steps = []
    for handler in handlers:
        lines = (repo / f"{handler.path}.py").read_text().split("\n")
        built = lines.index(f"def {handler.name}(job):") + handler.padding.count("\n") + 2
        last = built + len(handler.sinks)
        start, end = rng.choice([(built, built), (built + 1, last), (built, last)])
        said = {"title": rng.choice(["Command injection", "Text reaches a shell"]), "cwe": "CWE-78"}
        steps.append(
            reports(f"{handler.path}.py", start, end_line=end, quote="\n".join(lines[start - 1 : end]), **said)
        )
    return ScriptedModel(*steps)


@pytest.mark.parametrize("seed", range(12))
async def test_a_new_flaw_is_never_suppressed_and_an_untouched_one_is_never_fixed(make_repo, tmp_path, seed):
    rng, baseline = random.Random(seed), tmp_path / "baseline.toml"
    handlers = [Handler(f"job_{n}", rng.choice("ab"), f"job.command_{n}") for n in range(4)]
    repo = write(make_repo, handlers)
    commit(repo)
    first = await run_audit(repo, ["injection"], model=hunter(repo, handlers, rng), verify=False)
    write_baseline(first, baseline, reason="Staff only.")

    for number in range(rng.randint(1, 5)):
        edit(handlers, rng, number)
    write(make_repo, handlers)
    new = [handler for handler in handlers if not handler.accepted]
    # Lanes often leave old flaws alone, and under a diff they are told to.
    reported = [handler for handler in handlers if not handler.accepted or rng.random() < 0.5]
    options = {"tier": "quick", "verify": False, "baseline": baseline, "diff": rng.choice([None, "HEAD"])}
    report = await run_audit(repo, model=hunter(repo, reported, rng), **options)

    assert {finding.locations[0].function for finding in report.findings} >= {handler.name for handler in new}
    touched = {f"job.command_{n}" for n in range(4)} - {handler.value for handler in handlers}
    assert {finding.id for finding in first.findings if finding.id in report.fixed} <= {
        finding.id for finding in first.findings if any(value in finding.locations[0].quote for value in touched)
    }
    assert report.complete
