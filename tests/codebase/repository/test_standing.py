import pytest

from laneaudit.codebase.repository import Scope, take_snapshot
from laneaudit.common.errors import SetupError

EXPECTED = {
    "": """
        app.py APP2.PY Dockerfile .github/workflows/ci.yml templates/page.html templates/mail.txt requirements.txt
        lib/billing.rb vendor/orders.py contracts/Vault.vy script/Deploy.s.sol bin/deploy app/api/test/route.ts
        src/main/java/com/test/App.java testing.py contest.py latest/x.py src/docs/views.py env.py keys.py license.py
        lab-tests/order.py license/check.py lang/go/parse.go locales/de/mail.html api-1.2.3/app.py public/v2/app.js
        pkg/test_app.py web/a.spec.tsx contracts/MockOracle.sol api/user.pb.go api/user_pb2.py admin.bundle.js
        docs/views.py door-lock.yaml lang/go/settings.yaml .aws/deploy.py
    """,
    "test or mock": "tests/helpers.py pkg/app_test.go src/test/java/AppTest.java core/src/testFixtures/java/Fake.java",
    "documentation": "README.md LICENSE docs/api.yaml notes.txt CLAUDE.md .cursorrules conf/licenses/GPL-2.0",
    "style sheet": "main.scss main.css.erb",
    "translation": "conf/locale/app_fr-FR.ini web/locales/de/common.json messages_pt_BR.properties app_en.arb",
    "editor or linter settings": ".gitignore .editorconfig .prettierrc.json Doxyfile gradlew tsconfig.base.json",
    "generated bundle": "static/app.js.map",
    "lock file": "yarn.lock package-lock.json pnpm-lock.yaml go.sum",
    "data": "users.csv locale/de.po logo.svg",
    "binary": "logo.PNG logo.ai archive.zip",
    "may hold secrets": ".env .env.production deploy/prod.env certs/server.KEY id_ed25519 .npmrc .aws/credentials",
}
PROJECT = dict.fromkeys(["src/a.py", "src/b.js", "tests/t.py", "tools/a.py", "a.py"], "x = 1\n")
PROJECT["src/mocks/m.py"] = "class MockShop: ...\n"


def audited(root, **scope):
    return [source.path for source in take_snapshot(root, Scope(**scope)).in_scope]


def test_every_file_is_in_scope_or_listed_with_its_reason(make_repo):
    expected = {path: reason for reason, paths in EXPECTED.items() for path in paths.split()}

    snapshot = take_snapshot(make_repo(dict.fromkeys(expected, "x\n")))

    assert {source.path: "" for source in snapshot.in_scope} | snapshot.readable | snapshot.ignored == expected
    assert all(snapshot.get(path) for path in snapshot.readable)
    assert not any(snapshot.get(path) for path in snapshot.ignored)


@pytest.mark.parametrize(
    ("include", "expected"),
    [
        (["src"], "src/a.py src/b.js"),
        (["./src/"], "src/a.py src/b.js"),
        (["src\\**"], "src/a.py src/b.js"),
        (["*.PY"], "a.py src/a.py tools/a.py"),
        (["src/*.{py,js}"], "src/a.py src/b.js"),
        (["src/[ab].*"], "src/a.py src/b.js"),
        (["a.py"], "a.py"),
        (["."], "a.py src/a.py src/b.js tools/a.py"),
        (["src", "!*.js"], "src/a.py"),
        (["!src"], "a.py tools/a.py"),
        (["tests/**"], "tests/t.py"),
        (["src", "src/mocks"], "src/a.py src/b.js src/mocks/m.py"),
    ],
)
def test_include_picks_the_scope_and_leaves_the_rest_readable(make_repo, include, expected):
    snapshot = take_snapshot(make_repo(PROJECT), Scope(include=include))

    assert [source.path for source in snapshot.in_scope] == expected.split()
    assert snapshot.sources.keys() == PROJECT.keys()


def test_brackets_in_a_glob_can_be_a_route(make_repo):
    root = make_repo({"app/[id]/page.tsx": "x", "app/[...slug]/page.tsx": "x", "app/page.tsx": "x"})

    assert audited(root, include=["app/[id]/**", "app/[...slug]"]) == ["app/[...slug]/page.tsx", "app/[id]/page.tsx"]


def test_what_is_excluded_is_never_read_and_wins_over_include(make_repo):
    root = make_repo(PROJECT | {"node_modules/p/i.js": "x"})

    snapshot = take_snapshot(root, Scope(include=["src", "tools"], exclude=["tools", "*.js"]))

    assert [source.path for source in snapshot.in_scope] == ["src/a.py"]
    assert snapshot.ignored == {"src/b.js": "excluded", "tools/": "excluded"}
    assert snapshot.get("node_modules/p/i.js") is None


def test_naming_an_ignored_file_has_it_audited(make_repo):
    root = make_repo({"a.py": "x", "app.min.js": "x;" * 200, "yarn.lock": "x"})

    assert audited(root, include=["app.min.js", "*.lock"]) == ["app.min.js", "yarn.lock"]


def test_a_glob_that_matches_nothing_is_pointed_out(make_repo):
    assert take_snapshot(make_repo(PROJECT), Scope(include=["src", "scr"])).warnings == [
        "--include scr matches no file."
    ]


@pytest.mark.parametrize(
    ("files", "scope", "message"),
    [
        ({}, Scope(), "no files"),
        ({"a.py": "\n"}, Scope(), "empty: 1"),
        ({"README.md": "x", "a.png": "x"}, Scope(), "documentation: 1"),
        (PROJECT, Scope(include=["*.go"]), "matches no file"),
        (PROJECT, Scope(exclude=["*"]), "excluded"),
        (PROJECT, Scope(paths=[]), "outside the given scope"),
    ],
)
def test_an_empty_scope_is_an_error_that_says_where_the_files_went(make_repo, files, scope, message):
    with pytest.raises(SetupError, match=message):
        take_snapshot(make_repo(files), scope)


@pytest.mark.parametrize("path", ["missing", "a.py", "x" * 300])
def test_a_path_that_is_no_folder_is_refused(make_repo, path):
    with pytest.raises(SetupError, match="Give the path of a folder"):
        take_snapshot(make_repo(PROJECT) / path)


def test_a_scope_txt_is_pointed_out_but_not_obeyed(make_repo):
    root = make_repo({"a.py": "x", "b.py": "x", "scope.txt": "a.py"})

    assert audited(root) == ["a.py", "b.py"]
    assert "pass it to --scope" in take_snapshot(root).warnings[0]
    assert take_snapshot(root, Scope(paths=["a.py"])).warnings == []


def test_built_code_is_audited_only_when_it_is_all_there_is(make_repo):
    package = {"package.json": "{}", "dist/index.js": "x"}

    assert audited(make_repo(package)) == ["dist/index.js", "package.json"]
    assert audited(make_repo({"src/index.ts": "x"})) == ["package.json", "src/index.ts"]


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        ("lang/fr/auth.php", "<?php\n// Login (v2)\nreturn array('It\\'s (me)' => \"C'est moi\");\n", "translation"),
        ("lang/fr/auth.php", "<?php\nreturn ['a' => system($_GET['c'])];\n", ""),
        ("i18n/de.ts", "export default { a: `${token}` };\n", ""),
        ("deployments/main/Vault.json", '{"abi": [{"stateMutability": "view"}]}', "generated code"),
        ("deployments/web.json", '{"kind": "Deployment"}', ""),
        ("app/Background.tsx", f"export const path = '{'M1 2 ' * 2_000}';\n", "minified"),
        ("static/js/libs/grid.js", "var a = 1;\n" * 2_000, "copy of a browser library"),
        ("static/grid-1.10.4.js", "var a = 1;\n" * 2_000, "copy of a browser library"),
        ("web/libs/shop/assets/cart.js", "var a = 1;\n" * 2_000, ""),
        ("static/page-4f2a.js", "var a=1;" * 200, "minified"),
        (
            "static/grid.js",
            "/* Grid 2.3.8, https://grid.example */\n" + "var a = 1;\n" * 2_000,
            "copy of a browser library",
        ),
    ],
    ids=lambda value: value[:28],
)
def test_what_holds_no_logic_of_the_project_is_told_by_its_text(make_repo, path, text, reason):
    assert take_snapshot(make_repo({"a.py": "x", path: text})).sources[path].reason == reason


STUB = "// Code generated by protoc-gen-go. DO NOT EDIT.\n" + "func (x *A) Reset() {\n\tprotoimpl.X.Store(x)\n}\n" * 40
LOGIC = "func run(name string) {\n\texec.Command(name)\n}\n" * 80
RANGES = "".join(f"\t{{0x{number:x}, 0x{number + 1:x}}},\n" for number in range(300))
ROWS = "INSERT INTO towns VALUES (1, 'Ashby');\n" * 6_000
RECORDS = "- name: Ashby\n  size: 12\n" * 10_000


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        ("api/stub.go", STUB, "generated code"),
        ("api/user.pb.go", "// Code generated by protoc-gen-go. DO NOT EDIT.\n" + LOGIC, ""),
        ("fast.c", "/* Generated by Cython 3.0 */\n" + "static int __pyx_v_a;\n" * 99, "generated code"),
        ("letters.go", f"var letters = []span{{\n{RANGES}}}\n", "generated code"),
        ("letters.go", f"var letters = []span{{\n{RANGES}}}\nfunc init() {{ run(os.Args[1]) }}\n", ""),
        ("public/main.js", "__webpack_require__(1);\n" * 9, "generated code"),
        ("dist/a.js", "run();\n//# sourceMappingURL=a.js.map\n", "generated code"),
        ("build/release.js", "run();\n", ""),
        ("seed.sql", ROWS, "data"),
        ("schema.sql", ROWS + "CREATE FUNCTION run(q text) AS $$ EXECUTE q $$;\n", ""),
        ("schema.sql", "ALTER TABLE towns ADD COLUMN size int;\n" * 6_000, ""),
        ("towns.yaml", RECORDS, "data"),
        ("cluster.yaml", "apiVersion: v1\nkind: Pod\n---\n" * 10_000, ""),
        ("docs/conf.py", "extensions = ['sphinx.ext.autodoc']\n", "documentation"),
        ("docs/conf.py", "DEBUG = True\n", ""),
        ("docs/page.html", "<p>{{ body | safe }}</p>\n", ""),
        ("bin/history", "#!/bin/sh\neval $1\n", ""),
        ("upload.lock", "<?php system($_GET['c']);\n", ""),
        ("deno-lock.json", '{"integrity": "abc"}', "lock file"),
        ("theme.css.erb", "a { color: <%= params[:c] %> }\n", ""),
    ],
    ids=lambda value: value[:20],
)
def test_a_name_is_a_hint_that_the_text_must_bear_out(make_repo, path, text, reason):
    root = make_repo({"src/a.py": "x", path: text})

    for snapshot in (take_snapshot(root), take_snapshot(root)):
        assert (snapshot.readable | snapshot.ignored).get(path, "") == reason


def test_a_release_unpacked_among_the_assets_is_a_dependency(make_repo):
    snapshot = take_snapshot(make_repo({"public/app.js": "x", "public/plugins/editor-5.17.0/mode/c.js": "x"}))

    assert [source.path for source in snapshot.in_scope] == ["public/app.js"]
    assert snapshot.get("public/plugins/editor-5.17.0/mode/c.js").dependency
