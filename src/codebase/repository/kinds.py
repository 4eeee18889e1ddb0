"""What a file is, by its name and place, and so how it stands unless the user says otherwise."""

import re
from enum import Enum

from .disk import MAX_FILE_BYTES, MAX_FILE_MB
from .source import Standing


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
    UNCHANGED = Standing.READABLE, "unchanged"

    BUNDLE = Standing.IGNORED, "generated bundle"
    LOCK = Standing.IGNORED, "lock file"
    DATA = Standing.IGNORED, "data"
    BUILD = Standing.IGNORED, "build output or cache"
    EARLIER_RUN = Standing.IGNORED, "report of an earlier audit"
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

MAX_DATA_BYTES = 200_000


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _pattern(alternatives: str) -> re.Pattern[str]:
    return re.compile(alternatives, re.VERBOSE | re.DOTALL)


_CODE = _words("""
    asp aspx bash c cairo cc circom cjs clj cpp cs cts cxx dart erl ex exs fc go groovy h hh hpp hs huff hxx java js jsp
    jsx kt kts lua m mjs mm move mts nr php pl pm ps1 py pyi rb rs scala sh sol svelte sw swift ts tsx vue vy yul zig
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

_SECRET_FOLDERS = _words(".aws .env .envs .gnupg .kube .ssh")
_SECRET = _pattern(r"""
    \.env([._~-].*)? | .*\.env(\.(local|dev|development|test|staging|prod|production|example|sample))? | \.envrc
    | \.flaskenv | \.dev\.vars | \.secrets? | [._]netrc | \.(npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg)
    | .*\.(pem|key|p8|p12|pfx|jks|keystore|ppk|kdbx|tfstate)(\.(bak|backup|old|orig))? | id_(rsa|dsa|ecdsa|ed25519)[^.]*
    | (credentials|secrets?|client_secret.*)\.(json|toml|ya?ml) | kubeconfig | .*-keypair\.json
""")

_BY_NAME = {
    Kind.LOCK: r".*[.-]lock\.(json|ya?ml|hcl) | npm-shrinkwrap\.json | go(\.work)?\.sum | package\.resolved",
    Kind.BUNDLE: r".*[.-]min\.([cm]?js|css) | .*\.(bundle|chunk)\.[cm]?js | .*\.([cm]?[jt]s|css)\.map | \.pnp\..*js",
    Kind.STYLE: r".*\.(css|less|sass|scss)\.(erb|j2|jinja2?|liquid|tmpl|twig)",
    Kind.DATA: r"\.gas-snapshot | lcov\.info | .*\.tsbuildinfo",
    Kind.TEST: r"""
        test_.*\.(py|rb|c|cc|cpp) | (tests|conftest)\.py | tests\.rs | .*_spec\.rb | .*\.bats
        | .*_(test|unittest)\.(go|py|rb|c|cc|cpp|rs|exs|dart)
        | .*[.-](test|spec|stories)(-d)?\.[cm]?[jt]sx? | .*\.t\.sol | (mock.*|.*mock)\.sol | mock_.*\.go
    """,
    # A "generated" comment is no evidence: anyone can write one above the code that they want overlooked.
    Kind.GENERATED: r".*\.pb(\.gw)?\.(go|cc|h) | .*_pb2(_grpc)?\.pyi? | zz_generated.*\.go | .*\.(g|designer)\.cs",
    Kind.DOCUMENT: r"""
        (readme|licen[cs]e|copying|notice|authors|contributors|changelog|changes|history|patents)([-_][a-z0-9]+)?
        | \.(cursor|windsurf|cline)rules
    """,
    Kind.HOUSEKEEPING: r"""
        \.(editorconfig|gitattributes|gitkeep|keep|gitmodules|mailmap|git-blame-ignore-revs|nvmrc|flake8|rspec)
        | py\.typed | codeowners | doxyfile(\.in)? | (gradlew|mvnw)(\.bat|\.cmd)? | [jt]sconfig(\.[\w-]+)?\.json
        | .*\.[a-z]*ignore | org\.eclipse\..*\.prefs | checkstyle[\w-]*\.xml
        | \.[a-z]+-version | \.(prettier|eslint|stylelint|solhint|markdownlint|rubocop|clang-)[\w.]*
    """,
}
_NAMES = _pattern("|".join(f"(?P<{kind.name}>{names})" for kind, names in _BY_NAME.items()))

_TEST_FOLDER = _pattern(r"""
    (^|/)(tests? | __tests__ | __mocks__ | __fixtures__ | mocks? | test[-_]?data | e2e | cypress | [\w.]+\.\w*tests
    | (js|unit|integration|e2e|acceptance|functional|smoke|app|api|ui)[-_]tests? | test[-_]?fixtures
    | src/(android|common|integration|js|jvm)test )/
""")
# Under these, a folder named "test" is a URL or a package that ships.
_SERVED_FOLDER = _pattern(r"(^|/)(pages|routes|controllers|app/api|src/main)/")
_DOCUMENT_FOLDER = _pattern(r"^docs?/ | ^\.github/(issue|discussion)_template/")
_LICENCE_TEXT = _pattern(r"(^|/)licen[cs]es?/[^/.]*(\.\d[^/]*)?$")
_TEXT_SETTINGS = _pattern(r"requirements|constraints|cmakelists|remappings|templates/|jinja2/")


def suffix_of(path: str) -> str:
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix.lower() if dot else ""


def is_code(path: str) -> bool:
    return suffix_of(path) in _CODE


def kind_by_name(path: str, size: int) -> Kind:
    """What can be told without opening the file."""
    path = path.lower()
    *folders, name = path.split("/")
    suffix = suffix_of(name)
    if _SECRET.fullmatch(name) or not _SECRET_FOLDERS.isdisjoint(folders):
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
    return kind or _kind_by_place(path, folders, suffix)


def _kind_by_place(path: str, folders: list[str], suffix: str) -> Kind:
    if (tests := _TEST_FOLDER.search(path)) and not _SERVED_FOLDER.search(path, 0, tests.start() + 1):
        return Kind.TEST
    if path.startswith(("spec/", "t/")):
        return Kind.TEST
    text = suffix == "txt" and not _TEXT_SETTINGS.search(path)
    if text or _DOCUMENT_FOLDER.match(path) or _LICENCE_TEXT.search(path):
        return Kind.DOCUMENT
    return Kind.HOUSEKEEPING if ".idea" in folders else Kind.SOURCE
