import shutil

import pytest

from laneaudit.codebase.repository import Scope, Snapshot, Standing, take_snapshot

TEST = "function testB() {}"
FOUNDRY = {"foundry.toml": "", "src/A.sol": "a", "lib/solmate/src/B.sol": "b", "lib/solmate/test/B.t.sol": TEST}


@pytest.mark.parametrize(
    ("evidence", "path"),
    [
        ({"foundry.toml": "[profile.default]"}, "lib/solmate/src/A.sol"),
        ({"foundry.toml": "not = toml ="}, "lib/solmate/src/A.sol"),
        (
            {"core/foundry.toml": "[profile.default]\nlibs = ['./modules']", "core/modules/oz/LICENSE": ""},
            "core/modules/oz/A.sol",
        ),
        ({".gitmodules": '[submodule "z"]\r\n\tpath = ext/z lib\r\n'}, "ext/z lib/z.c"),
        ({"foundry.toml": "", "remappings.txt": "oz/=lib/oz/"}, "lib/oz/A.sol"),
        ({"Cargo.toml": "", "vendor/libc/.cargo-checksum.json": "{}"}, "vendor/libc/lib.rs"),
        ({"go.mod": "module a"}, "vendor/example.invalid/x/x.go"),
        ({"composer.json": "{}"}, "vendor/acme/x/X.php"),
        ({"env/pyvenv.cfg": ""}, "env/lib/x.py"),
        ({"third_party/zlib/LICENSE": ""}, "third_party/zlib/zlib.c"),
    ],
)
def test_a_folder_is_a_dependency_only_on_evidence(make_repo, evidence, path):
    assert take_snapshot(make_repo({"main.c": "x", path: "x"})).sources[path].standing is Standing.IN_SCOPE

    snapshot = take_snapshot(make_repo(evidence))

    assert path not in snapshot.sources
    assert (snapshot.get(path).text, snapshot.get(path).dependency) == ("x", True)
    assert any(path.startswith(folder) and why == "dependency" for folder, why in snapshot.readable.items())


@pytest.mark.parametrize(
    ("manifest", "path"),
    [
        ("Gemfile", "vendor/payouts.rb"),
        ("composer.json", "vendor/orders/list.php"),
        ("Cargo.toml", "vendor/src/lib.rs"),
        ("foundry.toml", "lib/math/Fees.sol"),
        ("hardhat.config.js", "cache/prices.js"),
    ],
)
def test_a_projects_own_folder_with_a_tools_name_is_audited(make_checkout, manifest, path):
    assert take_snapshot(make_checkout({manifest: "", path: "x"})).sources[path].standing is Standing.IN_SCOPE


def test_a_copied_browser_library_is_readable_and_pointed_out(make_repo):
    banner, code = "/*!\n * Widgets v1.2.3\n * MIT License\n */\n", "f();\n" * 5000
    root = make_repo({"static/widgets.js": banner + code, "static/app.js": code, "src/index.js": banner + code})

    snapshot = take_snapshot(root)

    assert snapshot.readable == {"static/widgets.js": "copy of a browser library"}
    assert "static/widgets.js" in snapshot.warnings[0]


def test_foundry_sources_that_live_in_lib_are_the_projects_own(make_repo):
    root = make_repo({"foundry.toml": "[profile.default]\nsrc = 'lib/core'", "lib/core/A.sol": "a"})

    assert "lib/core/A.sol" in take_snapshot(root).sources


def test_dependencies_that_git_ignores_are_still_readable(make_checkout, make_repo):
    make_checkout({".gitignore": "node_modules\nlib/\n.venv", "foundry.toml": "", "src/A.sol": "a"})
    installed = ["node_modules/@oz/c/B.sol", "lib/solmate/B.sol", ".venv/lib/x.py"]

    snapshot = take_snapshot(make_repo(dict.fromkeys([*installed, ".venv/pyvenv.cfg", "lib/stray.sol"], "b")))

    assert [snapshot.get(path).standing for path in installed] == [Standing.READABLE] * 3
    assert snapshot.ignored == {"lib/stray.sol": "untracked and ignored by git"}


def test_a_dependency_is_read_on_first_use_and_then_keeps_its_text(make_repo):
    snapshot = take_snapshot(make_repo(FOUNDRY))

    for text in ("first", "second"):
        make_repo({"lib/solmate/src/B.sol": text})
        assert snapshot.get("lib/solmate/src/B.sol").text == "first"


@pytest.mark.parametrize("scope", [Scope(include=["lib/**"]), Scope(paths=["./lib/solmate/src/B.sol"])])
def test_a_dependency_is_audited_when_its_path_is_spelled_out(make_repo, scope):
    assert [source.path for source in take_snapshot(make_repo(FOUNDRY), scope).in_scope] == ["lib/solmate/src/B.sol"]


def test_a_broad_glob_leaves_dependencies_out(make_repo):
    snapshot = take_snapshot(make_repo(FOUNDRY), Scope(include=["**/*.sol"]))

    assert [source.path for source in snapshot.in_scope] == ["src/A.sol"]


def test_an_empty_or_missing_submodule_is_pointed_out(make_repo):
    root = make_repo(FOUNDRY | {".gitmodules": "path = lib/solmate\npath = lib/empty\npath = lib/missing\n"})
    (root / "lib/empty").mkdir()

    [warning] = take_snapshot(root).warnings

    assert "lib/empty, lib/missing. Run `git submodule update" in warning


def test_links_are_followed_only_among_the_dependencies(make_repo):
    outside = make_repo({"x.js": "outside"}, name="outside")
    files = {"a.js": "a", ".env": "s", "node_modules/.pnpm/p/i.js": "p", "node_modules/.pnpm/p/.env": "s"}
    root = make_repo(files | {"node_modules/.pnpm/p/.git/config": "s"})
    links = {"p": ".pnpm/p", "out": outside, "up": "..", "env.js": ".pnpm/p/.env", "loop": ".", "g": "p/.git"}
    for name, target in links.items():
        (root / "node_modules" / name).symlink_to(target)

    snapshot = take_snapshot(root)

    assert snapshot.get("node_modules/p/i.js").text == "p"
    for path in ("out/x.js", "up/.env", "env.js", "../.env", "p/.git/config", "g/config", "p/\0", "p"):
        assert snapshot.get(f"node_modules/{path}") is None
    assert snapshot.listing("node_modules/out") == []
    assert set(snapshot.dependencies.carried().values()) == {"p"}


def test_a_listing_joins_the_project_and_its_dependencies(make_repo):
    snapshot = take_snapshot(make_repo(FOUNDRY))

    assert snapshot.listing("") == ["foundry.toml", "lib/", "src/"]
    assert snapshot.listing("lib") == ["lib/solmate/"]
    assert snapshot.listing("lib/solmate") == ["lib/solmate/src/", "lib/solmate/test/"]


def test_a_dump_serves_a_worker_that_has_no_disk(make_repo):
    root = make_repo(FOUNDRY | {"lib/solmate/remappings.txt": "r", "a.png": "", "scope.txt": ""})
    snapshot = take_snapshot(root)
    snapshot.get("lib/solmate/remappings.txt")
    dumped = snapshot.dump()
    shutil.rmtree(root)

    loaded = Snapshot.load(dumped)

    for field in ("name", "digest", "sources", "in_scope", "readable", "ignored", "warnings"):
        assert getattr(loaded, field) == getattr(snapshot, field)
    assert [loaded.get(f"lib/solmate/{path}").text for path in ("remappings.txt", "src/B.sol")] == ["r", "b"]
    assert loaded.listing("lib/solmate/src") == ["lib/solmate/src/B.sol"]


def test_a_dump_is_bounded_and_always_carries_what_was_read(make_repo):
    root = make_repo({"a.js": "a"} | {f"node_modules/p{n}/i.ts": "x" * 4_900_000 for n in range(9)})
    snapshot = take_snapshot(root)
    snapshot.get("node_modules/p8/i.ts")

    carried = snapshot.dependencies.carried()

    assert "node_modules/p8/i.ts" in carried
    assert len(carried) == 7
