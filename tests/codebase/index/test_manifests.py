import pytest


def paths(table):
    return '{"compilerOptions": {"paths": ' + table + "}}"


PROJECTS = {
    "comments and trailing commas": (
        {"tsconfig.json": '{"compilerOptions": { // "paths": {}\n /* } */ "paths": {"@/*": ["./src/*",],},},}'},
        "@/x",
    ),
    "a base in another folder": (
        {"tsconfig.json": '{"extends": ["./conf/base"]}', "conf/base.json": paths('{"@/*": ["../src/*"]}')},
        "@/x",
    ),
    "a cycle of bases": (
        {"tsconfig.json": '{"extends": "./tsconfig.json", "compilerOptions": {"baseUrl": "src"}}'},
        "x",
    ),
    "a second target": ({"tsconfig.json": paths('{"@/*": ["./gen/*", "./src/*"]}')}, "@/x"),
    "the longest prefix": ({"tsconfig.json": paths('{"@/*": ["*"], "@/a/*": ["src/*"]}'), "a/x.ts": "let a;"}, "@/a/x"),
    "a star inside": ({"jsconfig.json": paths('{"@acme/*": ["./*/x"]}')}, "@acme/src"),
    "a folder named as a module of Node": ({"tsconfig.json": paths('{"domain/*": ["src/*"]}')}, "domain/x"),
    "imports": ({"package.json": '{"imports": {"#app/*": {"default": "./src/*.js"}}}'}, "#app/x"),
    "exports of what is built": (
        {"package.json": '{"author": {"name": "A"}, "name": "db", "exports": {"./y": {"import": "./dist/x.js"}}}'},
        "db/y",
    ),
    "manifests of the wrong shape": (
        {
            "package.json": '{"name": [], "imports": 1}',
            "tsconfig.json": "[",
            "jsconfig.json": paths('{"x": ["src/x"]}'),
        },
        "x",
    ),
}


@pytest.mark.parametrize("name", PROJECTS)
def test_an_import_follows_the_manifests(check_edges, name):
    files, specifier = PROJECTS[name]
    caller = f'import {{ run }} from "{specifier}";\nrun();  // => run\n'

    index = check_edges({**files, "src/x.ts": "export function run() {}\n", "main.ts": caller})

    assert index.imports("main.ts") == ["src/x.ts"]
