"""The kinds of file, and which one a name suggests. Most names are only hints, which `content` and `suites` check."""

import re
from enum import Enum

from .credentials import is_named_for_credentials
from .disk import MAX_FILE_BYTES, MAX_FILE_MB
from .source import UNCHANGED, Standing


class Kind(Enum):
    """A standing, and the reason that reports give for it."""

    SOURCE = Standing.IN_SCOPE, ""

    TEST = Standing.READABLE, "test or mock"
    DOCUMENT = Standing.READABLE, "documentation"
    HOUSEKEEPING = Standing.READABLE, "editor or linter settings"
    STYLE = Standing.READABLE, "style sheet"
    TRANSLATION = Standing.READABLE, "translation"
    GENERATED = Standing.READABLE, "generated code"
    MINIFIED = Standing.READABLE, "minified"
    LIBRARY = Standing.READABLE, "copy of a browser library"
    DEPENDENCY = Standing.READABLE, "dependency"
    UNSELECTED = Standing.READABLE, "outside the given scope"
    UNCHANGED = Standing.READABLE, UNCHANGED

    BUNDLE = Standing.IGNORED, "generated bundle"
    LOCK = Standing.IGNORED, "lock file"
    DATA = Standing.IGNORED, "data"
    BUILD = Standing.IGNORED, "build output or cache"
    EARLIER_RUN = Standing.IGNORED, "report of an earlier audit"
    OUTPUT = Standing.IGNORED, "output of this audit"
    GIT_IGNORED = Standing.IGNORED, "untracked and ignored by git"
    EXCLUDED = Standing.IGNORED, "excluded"
    SECRET = Standing.IGNORED, "may hold secrets"
    BINARY = Standing.IGNORED, "binary"
    TOO_LARGE = Standing.IGNORED, f"larger than {MAX_FILE_MB} MB"
    TOO_DEEP = Standing.IGNORED, "nested too deeply"
    LINK = Standing.IGNORED, "symbolic link"
    SPECIAL = Standing.IGNORED, "not a regular file"
    UNREADABLE = Standing.IGNORED, "could not be read"

    def __init__(self, standing: Standing, reason: str) -> None:
        self.standing, self.reason = standing, reason


OPTIONAL = frozenset({Kind.BUNDLE, Kind.LOCK, Kind.DATA})
"""Ignored files that the user can have audited by naming them."""

OWN_OUTPUT = Kind.OUTPUT.reason

MAX_DATA_BYTES = 200_000


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _pattern(alternatives: str) -> re.Pattern[str]:
    return re.compile(alternatives, re.VERBOSE | re.DOTALL)


_CODE = _words("""
    asp aspx astro bash c cairo cc circom cjs clj cpp cs cts cxx dart erl ex exs fc go groovy h hh hpp hs huff hxx java
    js jsp jsx kt kts lua m mjs mm move mts nr php pl pm ps1 py pyi rb rs scala sh sol svelte sw swift ts tsx vue vy
    yul zig
""")
_DATA_WHEN_LARGE = _words("html json sql txt xml yaml yml")
_BY_SUFFIX = {
    suffix: kind
    for kind, suffixes in {
        Kind.BINARY: """
            7z a ai avi avif bin bmp bz2 class db dll doc docx dylib eot exe flac gif gz icns ico jar jpeg jpg mo mov
            mp3 mp4 node npy o ogg onnx otf parquet pdf pickle pkl png pptx psd pyc pyd rar so sqlite sqlite3 tar tgz
            tif tiff ttf war wasm wav webm webp whl woff woff2 xls xlsx xz zip zst
        """,
        Kind.DATA: """
            csv drawio dump eps excalidraw geojson graffle har jsonl log ndjson po pot sarif snap svg tsv xlf xliff
        """,
        Kind.LOCK: "lock lockb lockfile",
        Kind.DOCUMENT: "adoc asciidoc markdown md mdc mdx rdoc rst tex",
        Kind.STYLE: "css less sass scss styl",
        Kind.TRANSLATION: "arb strings stringsdict xcstrings",
    }.items()
    for suffix in suffixes.split()
}

TEST_NAME = _pattern(r"""
    test_.*\.(py|rb|c|cc|cpp) | (tests|conftest)\.py | tests?\.rs | .*_spec\.rb | .*\.bats
    | .*_(test|unittest)\.(go|py|rb|c|cc|cpp|rs|exs|dart) | .*[.-](test|spec|stories|cy)(-d)?\.[cm]?[jt]sx? | .*\.t\.sol
""")
MOCK_NAME = _pattern(r"(Mock[A-Z\d_].*|.*Mock|Mocks?)\.sol | mock_.*\.go | .*_mock\.go")
TEST_FOLDER = _pattern(r"""
    (?<![^/])(tests? | specs? | ^t | __(tests|mocks|fixtures|snapshots)__ | mocks? | test[-_]?(data|suites?)
    | e2e | cypress
    | [\w.]+\.\w*tests | (js|unit|integration|e2e|acceptance|functional|smoke|app|api|ui)[-_]tests? | test[-_]?fixtures
    | src/(android|common|integration|js|jvm)test )(?=/)
""")

_BY_NAME = {
    Kind.LOCK: r".*[.-]lock\.(json|ya?ml|hcl) | npm-shrinkwrap\.json | go(\.work)?\.sum | package\.resolved",
    Kind.BUNDLE: r".*[.-]min\.([cm]?js|css) | .*\.(bundle|chunk)\.[cm]?js | .*\.([cm]?[jt]s|css)\.map | \.pnp\..*js",
    Kind.STYLE: r".*\.(css|less|sass|scss)\.(erb|j2|jinja2?|liquid|tmpl|twig)",
    Kind.DATA: r"\.gas-snapshot | lcov\.info | .*\.tsbuildinfo",
    Kind.DOCUMENT: r"""
        (readme|licen[cs]e|copying|notice|authors|contributors|changelog|changes|history|patents)([-_][a-z0-9]+)?
        | \.(cursor|windsurf|cline)rules
    """,
    Kind.HOUSEKEEPING: r"""
        \.(editorconfig|gitattributes|gitkeep|keep|gitmodules|mailmap|git-blame-ignore-revs|nvmrc|flake8|rspec)
        | py\.typed | codeowners | doxyfile(\.in)? | (gradlew|mvnw)(\.bat|\.cmd)? | [jt]sconfig(\.[\w-]+)?\.json
        | (jest|vitest|playwright|cypress|karma)\.conf(ig)?\.[\w.]+ | .*\.[a-z]*ignore
        | org\.eclipse\..*\.prefs | checkstyle[\w-]*\.xml
        | \.[a-z]+-version | \.(prettier|eslint|stylelint|solhint|markdownlint|rubocop|clang-)[\w.]*
    """,
}
_NAMES = _pattern("|".join(f"(?P<{kind.name}>{names})" for kind, names in _BY_NAME.items()))

_DOCUMENT_FOLDER = _pattern(r"""
    ^docs?/(?!(.*/)?templates/)(.*\.(html?|json|ya?ml|xml|dot|puml|mmd|\d)|(.*/)?(conf\.py|makefile|make\.bat))$
    | ^\.github/(issue|discussion)_template/
""")
_LICENCE_TEXT = _pattern(r"(^|/)licen[cs]es?/[^/.]*(\.\d[^/]*)?$")
_TEXT_SETTINGS = _pattern(r"requirements|constraints|cmakelists|remappings|templates/|jinja2/")


def suffix_of(path: str) -> str:
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix.lower() if dot else ""


def is_code(path: str) -> bool:
    return suffix_of(path) in _CODE


def kind_by_name(path: str, size: int) -> Kind:
    """What the name suggests, before the file is opened."""
    mock = MOCK_NAME.fullmatch(path.rpartition("/")[2])
    path = path.lower()
    name, suffix = path.rpartition("/")[2], suffix_of(path)
    if is_named_for_credentials(path, code=suffix in _CODE):
        return Kind.SECRET
    kind = _BY_SUFFIX.get(suffix)
    if kind is Kind.BINARY or name == ".ds_store":
        return Kind.BINARY
    if size > MAX_FILE_BYTES:
        return Kind.TOO_LARGE
    if match := _NAMES.fullmatch(name):
        return Kind[str(match.lastgroup)]
    if suffix in _DATA_WHEN_LARGE and size > MAX_DATA_BYTES:
        return Kind.DATA
    return kind or (Kind.TEST if mock or is_named_like_a_test(path) else _kind_by_place(path, suffix))


def is_named_like_a_test(path: str) -> bool:
    path = path.lower()
    return bool(TEST_NAME.fullmatch(path.rpartition("/")[2]) or TEST_FOLDER.search(path))


def _kind_by_place(path: str, suffix: str) -> Kind:
    text = suffix == "txt" and not _TEXT_SETTINGS.search(path)
    if text or _DOCUMENT_FOLDER.match(path) or (_LICENCE_TEXT.search(path) and suffix not in _CODE):
        return Kind.DOCUMENT
    return Kind.HOUSEKEEPING if "/.idea/" in f"/{path}" else Kind.SOURCE
