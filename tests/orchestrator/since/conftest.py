"""What the tests of repeated audits share."""

import random
import shutil

import pytest

from laneaudit import run_audit
from laneaudit.common.lines import Lines
from laneaudit.testing import FakeAPI, ScriptedModel, reports


@pytest.fixture
def flaw(service):
    """A hunter's report of the injection in `service`."""
    quote = (service / "orders.py").read_text().splitlines()[4]
    return reports("orders.py", line=5, cwe="CWE-89", title="SQL injection", quote=quote)


@pytest.fixture
def edit():
    def replace(file, old, new):
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))

    return replace


@pytest.fixture
def audit():
    async def run(repo, *steps, scripts=None, **options):
        """The report, and the requests that it took."""
        model = ScriptedModel(*steps, lanes=scripts)
        with FakeAPI(model) as api:
            return await run_audit(repo, client=api.client(), **{"tier": "quick"} | options), model.requests

    return run


@pytest.fixture
def lives():
    return lambda report: [(finding.id, finding.life) for finding in (*report.findings, *report.absent)]


@pytest.fixture
def random_repo(request, tmp_path):
    """Its parameter is the seed."""
    return RandomRepo(tmp_path / "repo", random.Random(request.param))


class RandomRepo:
    """Files as blocks of lines, with much that looks alike. Each line is a list, so that it has an identity."""

    def __init__(self, path, rng):
        self.path, self.rng = path, rng
        self.files = {f"m{file}.py": [self._block(file * 4 + number) for number in range(4)] for file in range(3)}

    def _block(self, number):
        body = [f"    value = f{self.rng.randrange(12)}(value)" for _ in range(self.rng.randint(1, 3))]
        kinds = [
            [f"def f{number}(value):", *body, "    return value"],
            [f"class C{number}:", "    size = 1", "    def get(self):", "        return self.size"],
            [f"LIMIT = {self.rng.randrange(2)}"],
        ]
        return [[line] for line in self.rng.choice(kinds)]

    def mutate(self, spare=None):
        """Returns the lines that it wrote."""
        rng, files = self.rng, self.files
        paths = [path for path in files if path != spare]
        path = rng.choice([path for path in paths if files[path]])
        block = rng.choice(files[path])
        target, at = files[rng.choice(paths)], rng.randrange(len(block))
        match rng.choice(["edit", "insert", "copy", "move", "delete", "rename"]):
            case "edit":
                block[at] = [f"{block[at][0]}  # {rng.random()}"]
                return [block[at]]
            case "insert":
                block.insert(at, list(block[at]))
                return [block[at]]
            case "copy":
                target.insert(rng.randint(0, len(target)), copy := [list(line) for line in block])
                return copy
            case "rename":
                files[f"n{rng.randrange(10**6)}.py"] = files.pop(path)
            case action:
                files[path][:] = [each for each in files[path] if each is not block]
                target.extend([block] * (action == "move"))
        return []

    def write(self):
        """Returns where each line now stands."""
        shutil.rmtree(self.path, ignore_errors=True)
        self.path.mkdir()
        places = {}
        for path, blocks in self.files.items():
            lines = [line for block in blocks for line in (*block, [""])]
            (self.path / path).write_text("".join(f"{line[0]}\n" for line in lines))
            places |= {id(line): Lines(path, number, number) for number, line in enumerate(lines, 1) if line[0]}
        return places
