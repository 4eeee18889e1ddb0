"""Which of the files that are named like tests are tests. One that the product loads or serves ships with it."""

import posixpath
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from .disk import lineage
from .imports import Modules, references
from .kinds import MOCK_NAME, TEST_FOLDER, TEST_NAME, Kind, is_code, suffix_of

_JS = r"""^[\ \t]*+(?:describe|it|test|suite|context|bench|before(?:Each|All)?|QUnit|Deno\.test|Cypress|Scenario)
        (?:\.\w+)*[(`]\s*[^\s)]
    | ["'](?:vitest|@jest/globals|mocha|chai|ava|tape?|supertest|node:test|bun:test|cypress|tsd|@playwright/test
        |@storybook/[\w/-]+|@testing-library/[\w/-]+)(?:/\w+)?["'] | \b(?:jest|vi)\.(?:fn|mock)\(
    | \bexpect(?:Type\w*)?[(<] | \bassert(?:\.\w+)?\( | \bcomponent:.*\n(?:.*\n){0,60}export\ const | \bmakeSuite\("""
_JVM = r"""^[ \t]*+(?:@(?:Test|ParameterizedTest)\b
    | import\ (?:static\ )?(?:org\.(?:junit|testng|mockito|scalatest)|kotlin\.test|spock))"""
_C = r"""^[\ \t]*+(?:TEST\w*|BOOST_\w*TEST\w*|START_TEST)\(
    | \#\s*include\ ["<](?:gtest|gmock|catch|doctest|cmocka|unity|check\.h)
    | LLVMFuzzerTestOneInput"""
_HOLDS_TESTS = {
    suffix: re.compile(pattern, re.VERBOSE | re.MULTILINE)
    for suffixes, pattern in {
        "py": r"""^[\ \t]*+(?:import|from)\ (?:pytest|unittest|django\.test|rest_framework\.test|hypothesis|nose)\b
            | ^class\ \w+\(.*Test\w*[,)] | ^[\ \t]*+(?:async\ )?def\ test\w*\((?:.*\n){1,30}?\s+(?:self\.)?assert""",
        "js jsx mjs cjs ts tsx mts cts": _JS,
        "rb": r"""^[\ \t]*+(?:RSpec\.|FactoryBot\.|describe\b|(?:it|test)\ ["']
                | require(?:_relative)?\ .*(?:_helper|minitest|rspec))
            | ^[\ \t]*+class\ .*<\ .*Test""",
        "java kt scala groovy": _JVM,
        "cs": r"^[\ \t]*+(?:\[(?:Fact|Theory|Test\w*)\b|using\ (?:Xunit|NUnit|Moq)\b)",
        "php": r"\bPHPUnit\b | \bextends\ [\w\\]*Test(?:Case)?\b | ^(?:it|test)\( | \bCodeception\b",
        "go": r'^(?:import)?\s+"(?:testing|\S+/(?:testify|gomock|ginkgo)\S*)"$',
        "rs": r"^[\ \t]*+\#!?\[(?:\w+::)?(?:test|rstest|cfg\(test)\b",
        "sol": r"forge-std/(?:src/)?Test | ds-test | \bfunction\ (?:test|invariant|echidna_)\w*\( | \bvm\.\w+\(",
        "c cc cpp cxx h hpp": _C,
        "ex exs dart swift lua t pl bats sh move cairo": r"""\bExUnit\b | ^[\ \t]*+(?:@?test\ "|test\(|describe\()
            | \bXCTest\b
            | \bTest::\w | \#\[test""",
    }.items()
    for suffix in suffixes.split()
}
_HANDLES_REQUESTS = re.compile(
    r"""\b(?:request|req)\.(?:args|form|GET|POST|query|body|params|json|files|values)\b
    | \$_(?:GET|POST|REQUEST|FILES)\b
    | ^[\ \t]*+@\w+\.(?:route|get|post)\( | \burlpatterns\b | \bparams\[: | \bexport\ (?:async\ )?\w+\ (?:GET|POST)\b
    | @(?:Get|Post|Request)Mapping | \[Http(?:Get|Post) | \bhttp\.ResponseWriter""",
    re.VERBOSE | re.MULTILINE,
)
# Frameworks load or serve whatever lies here, with no import.
_SERVED = re.compile(
    r"""(^|/)(pages|routes|controllers|src/main|public|www|wwwroot|htdocs|cgi-bin|\.github|server/api|management/commands
        |app/(api|http|models|jobs|services|helpers|mailers|views))/""",
    re.VERBOSE,
)
_ROUTE_FILE = re.compile(r"(^|/)app/(.*/)?(route|page|layout)\.[jt]sx?$")
_RESERVED = re.compile(
    r"(^|/)(__(tests|mocks|fixtures|snapshots)__|src/\w*test(fixtures)?(?=/(java|kotlin|scala|resources)))/"
)
_MANIFESTS = re.compile(
    r"""package\.json | pyproject\.toml | setup\.py | manage\.py | Cargo\.toml | go\.mod | composer\.json
    | Gemfile | mix\.exs
    | pubspec\.yaml | foundry\.toml | hardhat\.config\.\w+ | Move\.toml | CMakeLists\.txt | pom\.xml
    | build\.gradle(\.kts)?""",
    re.VERBOSE,
)
_TEST_PROJECT = re.compile(r"Microsoft\.NET\.Test\.Sdk|<IsTestProject>true|(?i:Include=\"(xunit|nunit|mstest))")
_DOUBLE = re.compile(
    r"\b(?:contract|library|class|type|struct) \w*(?:Mock|Fake|Stub)(?![a-z])|\bcontract (?:Test[A-Z]|\w+Test\b)"
)
_TEST_WORDS = "test", "spec", "mock", "e2e", "stories", "fixture", "cypress"
_MIN_SHARE = 1 / 3
"""How much of a folder's code must be tests, or mocks, for the rest to count as their helpers."""


class Clues(NamedTuple):
    """What one file's text says about whether it, or another, is a test."""

    references: Sequence[str] = ()
    holds_tests: bool = False
    handles_requests: bool = False
    declares_a_double: bool = False


def clues(path: str, kind: Kind, text: str) -> Clues:
    if kind is Kind.TEST:
        pattern = _HOLDS_TESTS.get(suffix_of(path))
        named = sorted(set(references(path, text)))
        if path.endswith("_test.go") or (pattern and pattern.search(text)):
            return Clues(named, holds_tests=True)
        code = text if is_code(path) else ""
        return Clues(named, False, bool(_HANDLES_REQUESTS.search(code)), bool(_DOUBLE.search(code)))
    if kind is Kind.SOURCE and _mentions_tests(text):
        return Clues(sorted(filter(_mentions_tests, set(references(path, text)))))
    return Clues()


def shipped(kinds: Mapping[str, Kind], texts: Mapping[str, str], found_in: Mapping[str, Clues]) -> set[str]:
    """Of the files whose kind is `TEST` by name, those that the evidence does not bear out."""
    suspects = {path: its for path, its in found_in.items() if kinds[path] is Kind.TEST}
    suites = _Suites(suspects, kinds, texts)
    found = {path for path in suspects if not suites.has(path)}
    # Go leaves these out of every build.
    modules = Modules(path for path in suspects.keys() - found if not path.endswith("_test.go"))
    pending = [*found, *(path for path, its in found_in.items() if its.references and kinds[path] is Kind.SOURCE)]
    for importer in pending:
        loaded = set(modules.loaded_by(importer, found_in[importer].references)) - found
        found |= loaded
        pending += loaded
    return found


def _mentions_tests(text: str) -> bool:
    lowered = text.lower()
    return any(word in lowered for word in _TEST_WORDS)


class _Suites:
    def __init__(self, suspects: Mapping[str, Clues], kinds: Mapping[str, Kind], texts: Mapping[str, str]) -> None:
        self._clues, self._texts = suspects, texts
        self._proven = {path for path, its in suspects.items() if its.holds_tests}
        self._tests_in = Counter(folder for path in self._proven for folder in lineage(path))
        doubles = (path for path, its in suspects.items() if its.declares_a_double)
        self._doubles_in = Counter(folder for path in doubles for folder in lineage(path))
        self._code_in = Counter(folder for path in suspects if is_code(path) for folder in lineage(path))
        self._packages = {
            "",
            *(posixpath.dirname(path) for path in kinds if _MANIFESTS.fullmatch(path.rpartition("/")[2])),
        }
        self._projects = {
            posixpath.dirname(path): bool(_TEST_PROJECT.search(text))
            for path, text in texts.items()
            if path.endswith(("csproj", "fsproj"))
        }

    def has(self, path: str) -> bool:
        lowered, handler = path.lower(), self._clues[path].handles_requests
        if path.endswith("_test.go") or _RESERVED.search(lowered) or any(map(self._projects.get, lineage(path))):
            return True
        folders = [path[: match.end()] for match in TEST_FOLDER.finditer(lowered)]
        if _ROUTE_FILE.search(lowered) and not (folders and self._is_conventional(folders[0])):
            return False
        named = bool(TEST_NAME.fullmatch(posixpath.basename(lowered)))
        if _SERVED.search(f"{folders[0].lower()}/" if folders else lowered) and not self._is_package_suite(folders):
            return named and path in self._proven
        if path in self._proven or self._is_rust_test_module(path):
            return True
        if self._is_package_suite(folders):
            # A web server runs any PHP file that it can reach.
            return not (handler and path.endswith(".php") and "class " not in self._texts[path])
        return not handler and (any(map(self._is_suite, folders)) or self._is_double(path, folders))

    def _is_rust_test_module(self, path: str) -> bool:
        folder, name = posixpath.split(path.removesuffix(".rs"))
        parents = (
            (f"{folder}.rs", f"{folder}/mod.rs", f"{folder}/lib.rs", f"{folder}/main.rs")
            if path.endswith(".rs")
            else ()
        )
        return any(
            re.search(rf"#\[cfg\(test\)\]\s+(pub )?mod {re.escape(name)};", self._texts.get(each, ""))
            for each in parents
        )

    def _is_conventional(self, folder: str) -> bool:
        """Whether it lies where test runners look: at the top of a package."""
        return posixpath.dirname(folder) in self._packages

    def _is_package_suite(self, folders: list[str]) -> bool:
        return any(self._is_conventional(folder) and self._tests_in[folder] for folder in folders)

    def _is_suite(self, folder: str) -> bool:
        name = posixpath.basename(folder).lower()
        if (name in ("test", "tests") and self._is_conventional(folder)) or (name == "testdata" and self._proven):
            return True
        return self._tests_in[folder] >= max(1, self._code_in[folder] * _MIN_SHARE)

    def _is_double(self, path: str, folders: list[str]) -> bool:
        """A mock or fixture that declares itself one, or that a test uses."""
        if not folders and not MOCK_NAME.fullmatch(posixpath.basename(path)):
            return False
        among_doubles = any(self._doubles_in[each] >= max(2, self._code_in[each] * _MIN_SHARE) for each in folders)
        return self._clues[path].declares_a_double or among_doubles or path in self._used_by_tests

    @cached_property
    def _used_by_tests(self) -> set[str]:
        """Only in folders of mocks and fixtures: elsewhere, what a test imports is what it tests."""
        modules = Modules(
            path for path in self._clues.keys() - self._proven if re.search("(?i)mock|fixture|testdata", path)
        )
        return {used for path in self._proven for used in modules.loaded_by(path, self._clues[path].references)}
