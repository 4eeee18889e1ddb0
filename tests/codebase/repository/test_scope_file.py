import pytest

from laneaudit.codebase.repository import Scope, read_scope_file, read_user_file, take_snapshot
from laneaudit.common.errors import SetupError

FILES = ["src/Vault.sol", "src/lib/Fee_Math.sol", "src/Other.sol", "test/Vault.t.sol", "src/my dir/A b.sol"]
WEB = "https://example.invalid/org/repo/blob/main"


@pytest.fixture
def audited(make_repo, tmp_path):
    def run(content, **scope):
        (tmp_path / "list").write_bytes(content if isinstance(content, bytes) else content.encode())
        root = make_repo(dict.fromkeys(FILES, "contract A {}\n"))
        snapshot = take_snapshot(root, Scope(paths=read_scope_file(tmp_path / "list"), **scope))
        return [source.path for source in snapshot.in_scope]

    return run


@pytest.mark.parametrize(
    "content",
    [
        "./src/Vault.sol\n./src/lib/Fee_Math.sol",
        "\n  /src/Vault.sol  \r\n\r\n.\\src\\lib\\Fee_Math.sol\r\n",
        "src/Vault.sol\r\nsrc/lib/Fee_Math.sol\r\n".encode("utf-16"),
        "# Société\nsrc/Vault.sol # the core\n// src/Other.sol\nsrc/lib/\n".encode("latin-1"),
        "Files in scope:\n1. `src/Vault.sol` - 120 lines, uses maths\n2. **src/lib/Fee\\_Math.sol** (40)\n",
        "Contracts\n\nPlease look at these, and at Rounding.md first.\n* src/Vault.sol\n* src/lib/*.sol\n",
        "src/Vault.sol, src/lib/Fee_Math.sol",
        "src/Vault.sol src/lib/Fee_Math.sol",
        '[\n  "src/Vault.sol",\n  "src/lib/Fee_Math.sol"\n]',
        "path;sloc\nsrc/Vault.sol;n/a\nsrc/lib/Fee_Math.sol;4.5;#DIV/0!\n",
        "src/{Vault,lib/Fee_Math}.sol",
        "Vault.sol\nfee_math.SOL",
        "src/Vault\nlib/Fee_Math.sol",
        f"{WEB}/src/Vault.sol#L1-L9\n{WEB}/src/lib/Fee_Math.sol",
        "# Audit scope\n[core @ 04bf155](https://example.invalid/org/core/tree/04bf155)\n"
        "- [core/src/Vault.sol](core/src/Vault.sol)\n- [Fee_Math.sol](src/lib/Fee_Math.sol)\n",
        "| Contract | SLOC | Libraries used |\n| --- | --- | --- |\n"
        f"| [src/Vault.sol]({WEB}/src/Vault.sol) | 12 | [`@openzeppelin/*`](https://example.invalid) |\n"
        "|/src/lib/Fee_Math.sol|4|src/Other.sol|\n| **Total** | 16 | N/A |\n",
        "```\n./src/\n├── Vault.sol\n└── lib\n    └── Fee_Math.sol\n```\n",
        "src\n#-- lib\n|   #-- Fee_Math.sol\n#-- Vault.sol\n",
        "## In scope\n- src/\n## Out of scope\n- src/Other.sol\n- src/my dir/A b.sol\n- gone/Old.sol\n",
        "src/Vault.sol\nsrc/lib/Fee_Math.sol\nOut of scope:\nsrc/**\n",
        "src/\n##\xa0Out\xa0of\xa0scope\n-\xa0src/Other.sol\nsrc/my*\n",
        "src/\n\n## Excluded\nsrc/Other.sol\nsrc/my dir/A b.sol\n",
        "src/\n\nThe following files are not part of the audit:\n- src/Other.sol\n- src/my*\n",
        "## Do not audit\nsrc/Other.sol\n## Core\nsrc/Vault.sol\nsrc/lib\n",
        "src/** (excluding src/Other.sol and src/my*)",
        "All of `src/`, except for `src/Other.sol`, `src/my*`.",
        "src/\nExclude: src/Other.sol, src/my*",
        "- src/\n  - except Other.sol, my*/\n",
        "src/\nsrc/Other.sol (out of scope)\nsrc/my*/ # excluded\n",
        "- src/Vault.sol\n- ~~src/Other.sol~~\n- src/lib\n",
        "| File | In scope |\n|---|---|\n| src/Vault.sol | Yes |\n| src/Other.sol | No |\n| src/lib/ | Yes |\n",
        "| File | Proxy |\n|---|---|\n| src/Vault.sol | No |\n| src/lib/ | No |\n",
        "src/Vault.sol - pays out without a fee\nsrc/lib/Fee_Math.sol - dust under one wei is ignored here\n",
        "Please ignore gas costs in this review.\nsrc/Vault.sol\nsrc/lib\n",
    ],
)
def test_a_list_is_read_as_contests_write_it(audited, content):
    assert audited(content) == ["src/Vault.sol", "src/lib/Fee_Math.sol"]


def test_a_listed_test_and_a_name_with_spaces_are_audited(audited):
    assert audited("test/Vault.t.sol\nsrc/my dir/A b.sol") == ["src/my dir/A b.sol", "test/Vault.t.sol"]


def test_include_narrows_a_scope_file(audited):
    assert audited("src/Vault.sol\nsrc/lib", include=["src/lib", "src/Other.sol"]) == ["src/lib/Fee_Math.sol"]


def test_a_listed_file_can_be_excluded(audited):
    assert audited("src/Vault.sol\nsrc/lib/Fee_Math.sol", exclude=["lib"]) == ["src/Vault.sol"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("src/Other.sol\nsrc/Valut.sol", r"src/Valut\.sol\. Did you mean src/Vault\.sol\?"),
        ("src/Other.sol\nsrc/v2/Vault.sol", "not in the repository"),
        ("../outside.sol", "not in the repository"),
        ("# nothing yet\n\n", "lists no paths"),
        ("a/" * 2000, "over the limit"),
        (bytes(range(256)), "not text"),
    ],
)
def test_a_list_that_would_shrink_the_audit_unnoticed_is_refused(audited, content, message):
    with pytest.raises(SetupError, match=message):
        audited(content)


def test_a_user_file_that_cannot_be_read_is_named(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(2**31)

    for name, message in {"huge": "limit of 100 MB", "missing": "No such file", "": "directory"}.items():
        with pytest.raises(SetupError, match=f"context file .*{name}.*{message}"):
            read_user_file(tmp_path / name, "context file")
