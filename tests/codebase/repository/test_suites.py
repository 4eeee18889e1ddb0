import pytest

from laneaudit.codebase.repository import take_snapshot

PYTEST = "import pytest\n\n\ndef test_total():\n    assert total() == 1\n"
JEST = "describe('cart', () => {\n  it('adds', () => {});\n});\n"
HANDLER = "export async function GET(req) { return run(req.query.x) }\n"


def left_out(make_repo, files):
    snapshot = take_snapshot(make_repo({"main.c": "x"} | files))
    return {path for path, reason in snapshot.readable.items() if reason == "test or mock"}


@pytest.mark.parametrize(
    "files",
    [
        {"pkg/test_app.py": PYTEST},
        {"routes/cart.test.ts": JEST},
        {"pkg/tests/test_app.py": PYTEST, "pkg/tests/helpers.py": "x = 1\n", "pkg/tests/data/a.json": "{}"},
        {"tests/test_app.py": PYTEST, "tests/controllers/app.py": "run(request.args['x'])\n"},
        {"spec/user_spec.rb": "RSpec.describe User do\nend\n", "spec/support/login.rb": "def login; end\n"},
        {"Shop.Tests/Shop.csproj": '<PackageReference Include="xunit" />', "Shop.Tests/Cart.cs": "class Cart {}"},
        {"contracts/mocks/Token.sol": "contract TokenMock {}", "test/Vault.t.sol": "function testPay() {}"},
        {"src/mocks/server.ts": "export {}", "src/a.test.ts": f"import './mocks/server';\n{JEST}"},
    ],
    ids=lambda files: next(iter(files)),
)
def test_tests_and_their_helpers_are_left_out(make_repo, files):
    assert left_out(make_repo, files) == files.keys()


@pytest.mark.parametrize(
    "files",
    [
        {"commands/test_connection.py": "def test_connection(url):\n    return connect(url)\n"},
        {"app/test/route.ts": HANDLER},
        {"app/models/lab_test.rb": "class LabTest; end\n"},
        {"src/api/user-stories.ts": "export const stories = [];\n"},
        {"contracts/Hammock.sol": "contract Hammock {}"},
        {"tests/views.py": "run(request.args['x'])\n"},
        {"spec/loader.py": "x = 1\n"},
        {".github/actions/test/action.yml": "runs: {}\n"},
    ],
    ids=lambda files: next(iter(files)),
)
def test_a_name_alone_makes_no_test(make_repo, files):
    assert left_out(make_repo, files) == set()


@pytest.mark.parametrize(
    ("importer", "text", "path"),
    [
        ("app.py", "from tests.keys import load\n", "tests/keys.py"),
        ("app.py", "from .tests import (\n    keys,\n)\n", "tests/keys.py"),
        ("urls.py", "urlpatterns = [include('tests.urls')]\n", "tests/urls.py"),
        ("web/app.ts", "import { key } from '../tests/keys.js';\n", "tests/keys.ts"),
        ("web/app.ts", "const keys = require('@/tests/keys');\n", "tests/keys/index.js"),
        ("main.go", 'import (\n\t"example.org/shop/tests/keys"\n)\n', "tests/keys/keys.go"),
        ("src/Vault.sol", 'import {A} from "../tests/A.sol";\n', "tests/A.sol"),
        ("index.php", "<?php require_once __DIR__ . '/tests/keys.php';\n", "tests/keys.php"),
        ("Dockerfile", 'CMD ["python", "tests/serve.py"]\n', "tests/serve.py"),
    ],
)
def test_what_the_product_loads_ships(make_repo, importer, text, path):
    suite = {"tests/test_app.py": PYTEST, path: "x\n"}

    assert left_out(make_repo, suite) == suite.keys()
    assert left_out(make_repo, {importer: text}) == {"tests/test_app.py"}


def test_what_shipped_code_loads_ships_too(make_repo):
    files = {
        "app/main.ts": "import './e2e/room';\n",
        "app/e2e/room.ts": "import './cipher';\n",
        "app/e2e/cipher.ts": "export {}\n",
        "app/e2e/room.spec.ts": JEST,
    }

    assert left_out(make_repo, files) == {"app/e2e/room.spec.ts"}


@pytest.mark.parametrize(
    ("parent", "tests"), [("#[cfg(test)]\nmod tests;\n", {"src/tests.rs"}), ("mod tests;\n", set())]
)
def test_a_rust_module_is_a_test_if_only_tests_build_it(make_repo, parent, tests):
    assert left_out(make_repo, {"src/lib.rs": parent, "src/tests.rs": "fn run() {}\n"}) == tests
