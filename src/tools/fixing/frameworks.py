"""The test frameworks that the engine can run: which one a file belongs to, its command, and its results by test."""

import json
import posixpath
import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, ClassVar, NamedTuple
from xml.etree import ElementTree

from ...codebase.repository import Snapshot
from ...codebase.repository.disk import lineage
from ...codebase.repository.kinds import suffix_of

RESULTS = "/tmp/.results"


class Status(Enum):
    PASSED = auto()
    FAILED = auto()
    """By its own assertion."""
    BROKEN = auto()
    """By anything else, such as an import error."""
    SKIPPED = auto()


class Case(NamedTuple):
    name: str
    status: Status
    message: str = ""


@dataclass(frozen=True)
class Framework(ABC):
    folder: str
    """Where it is run: the folder of the nearest manifest."""

    name: ClassVar[str]
    probe: ClassVar[str]
    """A command that succeeds if it is installed."""
    suffixes: ClassVar[tuple[str, ...]]
    prints_results: ClassVar[bool] = True

    @property
    def program(self) -> str:
        return self.probe.removeprefix("python3 -m ").split()[0]

    def in_folder(self, command: str) -> str:
        """In a repository of several projects, its own environment comes first."""
        return f'cd ./{shlex.quote(self.folder)} && PATH="$PWD/.venv/bin:$PWD/node_modules/.bin:$PATH" && {command}'

    @abstractmethod
    def command(self, paths: Sequence[str], new_test: str = "") -> str:
        """Runs the tests in `paths`, or all, and writes `RESULTS`. `new_test` is the text of a single file."""

    @abstractmethod
    def cases(self, results: str) -> Iterator[Case]: ...


class Pytest(Framework):
    name, probe, suffixes = "pytest", "python3 -m pytest --version", ("py",)

    def command(self, paths: Sequence[str], new_test: str = "") -> str:
        options = f"--tb={'short' if new_test else 'no'} --maxfail=0 --continue-on-collection-errors"
        return f"python3 -m pytest -q {options} --junitxml={RESULTS} {shlex.join(paths)}"

    def cases(self, results: str) -> Iterator[Case]:
        return _junit(results, re.compile(r"assert\b|AssertionError\b|Failed: (?!Timeout)"))


class GoTest(Framework):
    name, probe, suffixes = "Go", "go version", ("go",)
    prints_results = False

    def command(self, paths: Sequence[str], new_test: str = "") -> str:
        packages = [posixpath.dirname(path) if path.endswith(".go") else f"{path}/..." for path in paths or ["."]]
        names = "|".join(re.findall(r"^func (Test\w*)\(", new_test, re.MULTILINE))
        only = [f"-run=^({names})$"] if new_test else []
        noise = r"""'"Action":"(run|pause|cont)"|"Output":" *(=== |--- PASS)'"""
        return f"go test -json {shlex.join([*only, *packages])} | grep -Ev {noise} >{RESULTS}"

    def cases(self, results: str) -> Iterator[Case]:
        said: dict[str, str] = {}
        for event in (json.loads(line) for line in results.split("\n") if line.startswith("{")):
            name = " ".join(filter(None, [event.get("Package"), event.get("Test")]))
            said[name] = said.get(name, "") + event.get("Output", "")
            if "Test" not in event:
                if event["Action"] == "build-fail":
                    yield Case("build", Status.BROKEN, said[name])
            elif event["Action"] == "fail":
                panicked = re.search(r"^panic: ", said[name], re.MULTILINE)
                yield Case(name, Status.BROKEN if panicked else Status.FAILED, said[name])
            elif event["Action"] in ("pass", "skip"):
                yield Case(name, Status.PASSED if event["Action"] == "pass" else Status.SKIPPED)


# A revert with no reason is how a call to a function that does not exist ends. The rest are Foundry's own complaints.
_MISUSE = re.compile(r"EvmError|^(`?vm\.(?!assert|expect)|unknown cheatcode|`testFail|failed to set up)")


class Forge(Framework):
    name, probe, suffixes = "Foundry", "forge build --skip test", ("sol",)
    prints_results = False

    def command(self, paths: Sequence[str], new_test: str = "") -> str:
        globs = [posixpath.normpath(path if path.endswith(".sol") else f"{path}/**") for path in paths]
        only = ["--match-path", globs[0] if len(globs) == 1 else f"{{{','.join(globs)}}}"] if globs else []
        # With one seed, a fuzz test is given the same inputs before the patch and after it.
        return f"forge test --json --fuzz-seed 1 {shlex.join(only)} >{RESULTS}"

    def cases(self, results: str) -> Iterator[Case]:
        for contract, suite in json.loads(results[results.index("{") :]).items():
            for test, result in suite["test_results"].items():
                status = {"Success": Status.PASSED, "Skipped": Status.SKIPPED}.get(result["status"], Status.FAILED)
                reason = result.get("reason") or ""
                if status is Status.FAILED and (test.startswith(("setUp(", "constructor(")) or _MISUSE.search(reason)):
                    status = Status.BROKEN
                yield Case(f"{contract} {test}", status, reason)


_JS_ASSERTION = re.compile(r"(?!(Type|Reference|Syntax)Error).*(?i:assert|\bexpect|instead of rejecting)")
_PATH_OPTIONS = re.compile(r"-[rc]|--(require|import|loader|config|file|root\w*|dir|ignore|exclude|setup\w*)")
_REPORTER_OPTION = re.compile(r" (-R|-O|--(test-)?reporter[\w-]*)[ =]\S+| --watch\w*")


@dataclass(frozen=True)
class NpmScript(Framework):
    """A runner, with the options that `package.json` gives it."""

    script: str
    files: str
    """The paths and globs that the script names."""

    suffixes = ("js", "jsx", "cjs", "mjs", "ts", "tsx", "cts", "mts")
    pattern: ClassVar[str]
    options: ClassVar[str]

    def command(self, paths: Sequence[str], new_test: str = "") -> str:
        return f"{self.script} {self.options} {shlex.join(paths) or self.files}"


class NodeTest(NpmScript):
    name, probe, pattern = "node:test", "node --version", r"\b(node|tsx)\b(?=.* --test\b)"
    options = (
        "--test-reporter=spec --test-reporter-destination=stdout "
        f"--test-reporter=junit --test-reporter-destination={RESULTS}"
    )

    def cases(self, results: str) -> Iterator[Case]:
        return _junit(results, re.compile(r".*\bcause: AssertionError", re.DOTALL), in_message=False)


class Mocha(NpmScript):
    name, probe, pattern = "mocha", "mocha --version", r"\b_?mocha\b"
    prints_results = False
    options = f"--exit --no-bail --reporter xunit --reporter-option output={RESULTS}"

    def cases(self, results: str) -> Iterator[Case]:
        return _junit(results, re.compile(r"(?ms).*^(AssertionError|Error: expected )"), in_message=False)


class Jest(NpmScript):
    name, probe, pattern = "jest", "jest --version", r"\bjest\b"
    options = f"--ci --passWithNoTests --json --outputFile={RESULTS}"

    def cases(self, results: str) -> Iterator[Case]:
        for file in json.loads(results)["testResults"]:
            if file["status"] == "failed" and not file["assertionResults"]:
                yield Case(file["name"], Status.BROKEN, file.get("message", ""))
            for test in file["assertionResults"]:
                message = "\n".join(test.get("failureMessages") or ())
                failure = Status.FAILED if _JS_ASSERTION.match(message) else Status.BROKEN
                status = {"passed": Status.PASSED, "failed": failure}.get(test["status"], Status.SKIPPED)
                yield Case(f"{file['name']} {test['fullName']}", status, message)


class Vitest(Jest):
    name, probe, pattern = "vitest", "vitest --version", r"\bvitest\b( run\b)?"
    options = f"--run --passWithNoTests --no-cache --reporter=default --reporter=json --outputFile={RESULTS}"


def framework_of(snapshot: Snapshot, path: str) -> Framework | None:
    """The one that tests the file at `path`; None if the engine cannot run it."""

    def nearest(*manifests: str) -> list[str]:
        folders = [*reversed(lineage(path)[:-1]), ""]
        return [each for each in folders if any(posixpath.join(each, name) in snapshot.sources for name in manifests)]

    suffix = suffix_of(path)
    if suffix in Pytest.suffixes:
        return Pytest([*nearest("pyproject.toml", "pytest.ini", "setup.cfg", "setup.py", "tox.ini"), ""][0])
    if suffix in GoTest.suffixes:
        return next(map(GoTest, nearest("go.mod")), None)
    if suffix in Forge.suffixes:
        return next(map(Forge, nearest("foundry.toml")), None)
    if suffix in NpmScript.suffixes:
        return next(filter(None, (_npm_script(snapshot, folder) for folder in nearest("package.json"))), None)
    return None


def _npm_script(snapshot: Snapshot, folder: str) -> NpmScript | None:
    """The first step of a test script that calls a runner, starting with `npm test` itself."""
    scripts: dict[str, Any] = {}
    with suppress(ValueError, LookupError, TypeError):
        scripts |= json.loads(snapshot.sources[posixpath.join(folder, "package.json")].text)["scripts"]
    for name in sorted((name for name in scripts if name.startswith("test")), key=lambda name: name != "test"):
        for step in re.split(r"&&|\|\||;", str(scripts[name])):
            for runner in (Vitest, Jest, Mocha, NodeTest):
                if found := re.search(rf"{runner.pattern}\S*", step):
                    options, files = _split_off_files(snapshot, folder, _REPORTER_OPTION.sub("", step[found.end() :]))
                    return runner(folder, f"{step[: found.end()]} {options}".strip(), files)
    return None


def _split_off_files(snapshot: Snapshot, folder: str, arguments: str) -> tuple[str, str]:
    options: list[str] = []
    files: list[str] = []
    previous = ""
    for word in re.findall(r"""(?:[^\s"']|"[^"]*"|'[^']*')+""", arguments):
        path = posixpath.normpath(posixpath.join(folder, word.strip("\"'")))
        exists = "*" in word or path in snapshot.sources or snapshot.listing(path)
        (files if exists and word[0] != "-" and not _PATH_OPTIONS.fullmatch(previous) else options).append(word)
        previous = word
    return " ".join(options), " ".join(files)


def _junit(results: str, assertion: re.Pattern[str], *, in_message: bool = True) -> Iterator[Case]:
    # Some runners write their colours' control characters into the XML.
    for test in ElementTree.fromstring(re.sub(r"[\x00-\x08\x0b-\x1f]", "", results)).iter("testcase"):
        name = " ".join(filter(None, [test.get("classname"), test.get("name")]))
        if (error := test.find("error")) is not None:
            yield Case(name, Status.BROKEN, error.get("message", ""))
        elif (failure := test.find("failure")) is not None:
            message = failure.get("message", "") if in_message else failure.text or ""
            yield Case(name, Status.FAILED if assertion.match(message) else Status.BROKEN, message)
        else:
            yield Case(name, Status.PASSED if test.find("skipped") is None else Status.SKIPPED)
