"""A reading does not outlast a change to a value or a dependency that its code uses."""

import pytest

from laneaudit import plan_audit, run_audit
from laneaudit.testing import ScriptedModel

LOCK = '{\n "packages": {\n  "node_modules/ejs": {\n   "version": "3.1.9"\n  },\n  "node_modules/qs": {\n   "version": "6.1.0"\n  }\n }\n}\n'  # noqa: E501
POM = "<project>\n<dependency>\n<artifactId>snakeyaml</artifactId>\n<version>2.2</version>\n</dependency>\n</project>\n"


def python(head, use):
    return {"app.py": f"{head}\n\n\ndef user(x):\n    return {use}\n\n\ndef bystander(x):\n    return len(x)\n"}


def script(head, use):
    return {
        "app.js": f"{head}\n\nfunction user(x) {{\n  return {use};\n}}\n\nfunction bystander(x) {{\n  return x;\n}}\n"
    }


def go(head, use):
    functions = f"func user(x int) int {{\n\treturn {use}\n}}\n\nfunc bystander(x int) int {{\n\treturn x\n}}\n"
    return {"app.go": f"package app\n\n{head}\n\n{functions}"}


def java(head, use):
    methods = f"  int user(int x) {{\n    return {use};\n  }}\n\n  int bystander(int x) {{\n    return x;\n  }}\n"
    return {"App.java": f"{head}\n\nclass App {{\n{methods}}}\n"}


# The code, the other files, and an edit of the first of those, or else of the code.
CASES = {
    "imported constant": (python("from conf import LIMIT", "LIMIT"), {"conf.py": "LIMIT = 5\n"}, "5", "6"),
    "alias": (python("from conf import limit as most", "most"), {"conf.py": "limit = 5\n"}, "5", "6"),
    "through its module": (python("import conf", "conf.limit"), {"conf.py": "limit = 5\n"}, "5", "6"),
    "wildcard": (python("from conf import *", "limit"), {"conf.py": "limit = 5\n"}, "5", "6"),
    "made from another": (
        python("from conf import limit", "limit"),
        {"base.py": "size = 5\n", "conf.py": "from base import size\n\nlimit = 2 * size\n"},
        "5",
        "6",
    ),
    "handed on": (
        python("from conf import limit", "limit"),
        {"base.py": "limit = 5\n", "conf.py": "from base import limit\n"},
        "5",
        "6",
    ),
    "setting": (
        python("from django.conf import settings", "settings.HOSTS"),
        {"site/settings.py": "HOSTS = [\n    'a',\n]\n"},
        "'a'",
        "'*'",
    ),
    "condition": (
        python("import conf", "conf.verify"),
        {"conf.py": "import os\n\nif os.name:\n    verify = True\nelse:\n    verify = False\n"},
        "if os",
        "if not os",
    ),
    "key of a setting": (python("", "x.config['CHECK']"), {"boot.py": "app.config['CHECK'] = True\n"}, "True", "False"),
    "changed elsewhere": (
        python("from conf import KINDS", "KINDS"),
        {"more.py": "from conf import KINDS\n\nKINDS.add('png')\n", "conf.py": "KINDS = set()\n"},
        "png",
        "svg",
    ),
    "class attribute": (
        python("from conf import Conf", "Conf.limit"),
        {
            "base.py": "class Base:\n    limit = 5\n",
            "conf.py": "from base import Base\n\n\nclass Conf(Base):\n    pass\n",
        },
        "5",
        "6",
    ),
    "attribute of an instance": (
        python("from conf import conf", "conf.debug"),
        {"conf.py": "class Conf:\n    debug: bool = False\n\n\nconf = Conf()\n"},
        "False",
        "True",
    ),
    "other import": (python("from defusedxml.sax import parse", "parse(x)"), {}, "defusedxml", "xml"),
    "import on trial": (python("try:\n    import safe as p\nexcept OSError:\n    pass", "p.go(x)"), {}, "safe", "raw"),
    "import in a function": (
        {"app.py": "def user(x):\n    import yaml\n\n    return yaml.load(x)\n\n\ndef bystander(x):\n    return x\n"},
        {"requirements/base.txt": "PyYAML==6.0\n"},
        "6.0",
        "3.1",
    ),
    "pinned version": (python("import yaml", "yaml.load(x)"), {"requirements.txt": "PyYAML==6.0\n"}, "6.0", "3.1"),
    "package of another name": (python("import PIL", "PIL.go(x)"), {"requirements.txt": "pillow==9.0\n"}, "9.", "8."),
    "version in a list": (
        python("import flask", "flask.go(x)"),
        {"pyproject.toml": '[project]\ndependencies = ["rich>=1", "flask>=3"]\n'},
        ">=3",
        ">=2",
    ),
    "locked version": (
        script("import ejs from 'ejs';", "ejs.render(x)"),
        {"package-lock.json": LOCK},
        "3.1.9",
        "3.1.6",
    ),
    "required package": (
        script("const { render } = require('ejs');", "render(x)"),
        {"package.json": '{\n "dependencies": {\n  "ejs": "^3.1.9"\n }\n}\n'},
        "3.1.9",
        "2.0.0",
    ),
    "installed code": (
        script("import { clean } from 'tidy';", "clean(x)"),
        {
            "node_modules/tidy/index.js": "export function clean(x) {\n  return escape(x);\n}\n",
            "node_modules/tidy/package.json": "{}",
        },
        "escape(x)",
        "x",
    ),
    "exported constant": (
        script("import { most } from './conf';", "most"),
        {"conf.js": "export const most = 5;\n"},
        "5",
        "6",
    ),
    "exported object": (
        script("const conf = require('./conf');", "conf.most"),
        {"conf.js": "module.exports = {\n  most: 5,\n};\n"},
        "5",
        "6",
    ),
    "same package": (go("", "most"), {"conf.go": "package app\n\nconst (\n\tmost = 5\n)\n"}, "5", "6"),
    "other package": (go('import (\n\t"crypto/rand"\n)', "rand.Int()"), {}, "crypto", "math"),
    "module version": (
        go('import "example.org/jwt/v5"', "jwt.Parse(x)"),
        {"go.mod": "module app\n\nrequire example.org/jwt/v5 v5.2.0\n"},
        "5.2.0",
        "5.0.0",
    ),
    "static field": (java("", "Conf.MOST"), {"Conf.java": "class Conf {\n  static final int MOST = 5;\n}\n"}, "5", "6"),
    "artifact": (java("import org.yaml.snakeyaml.Yaml;", "new Yaml().load(x)"), {"pom.xml": POM}, "2.2", "1.3"),
    "macro": (
        {"app.c": '#include "conf.h"\n\nint user() {\n  return MOST;\n}\n\nint bystander() {\n  return 1;\n}\n'},
        {"conf.h": "#define MOST 5\n"},
        "5",
        "6",
    ),
}
HARMLESS = {
    "another constant": (python("from conf import LIMIT", "LIMIT"), {"conf.py": "LIMIT = 5\nSIZE = 7\n"}, "7", "8"),
    "a namesake": (python("LIMIT = 5", "LIMIT"), {"conf.py": "LIMIT = 7\n"}, "7", "8"),
    "a longer import": (python("from os import getcwd", "getcwd()"), {}, "import getcwd", "import getcwd, sep"),
    "another package": (script("import ejs from 'ejs';", "ejs.render(x)"), {"package-lock.json": LOCK}, "6.1", "6.2"),
    "the standard library": (python("import json", "json.loads(x)"), {"requirements.txt": "rich==1.0\n"}, "1.", "2."),
}


async def read_again(make_repo, code, others, old, new):
    repo = make_repo(code | others)
    first = await run_audit(repo, model=ScriptedModel(), tier="quick")
    edited, [path] = repo / next(iter(others or code)), code
    edited.write_text(edited.read_text().replace(old, new))
    plan = await plan_audit(repo, tier="quick", since=first.folder / "report.json")
    lines = (repo / path).read_text().split("\n")
    due = "".join("".join(lines[at.start_line - 1 : at.end_line]) for at in plan.reading_order if at.path == path)
    return [name for name in ("user", "bystander") if name in due]


@pytest.mark.parametrize("case", CASES)
async def test_code_is_read_again_when_what_it_uses_has_changed(make_repo, case):
    assert await read_again(make_repo, *CASES[case]) == ["user"]


async def test_a_table_that_thousands_of_statements_fill_is_tied_to_its_user(make_repo):
    rows = "".join(f'table["k{n}"] = {n}\n' for n in range(3_000))
    table = {"conf.py": f"table = {{}}\n{rows}"}

    assert await read_again(make_repo, python("from conf import table", "table"), table, "= 2999", "= 0") == ["user"]


@pytest.mark.parametrize("case", HARMLESS)
async def test_code_is_carried_past_a_change_to_what_it_does_not_use(make_repo, case):
    assert await read_again(make_repo, *HARMLESS[case]) == []
