import os

import pytest


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True, scope="session")
def isolated_environment(tmp_path_factory):
    """No test can reach a real key, endpoint or proxy, or the user's own state and cache."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.upper().startswith(
                ("ANTHROPIC_", "OTEL_", "AWS_", "GOOGLE_", "TEMPORAL_")
            ) or name.upper().endswith("_PROXY"):
                patch.delenv(name)
        for name in ("ANTHROPIC_CONFIG_DIR", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"):
            (home / name).mkdir()
            patch.setenv(name, str(home / name))
        yield


@pytest.fixture
def make_repo(tmp_path):
    """Write `{path: text or bytes}` into a fresh folder, and return the folder."""

    def make(files, name="repo"):
        root = tmp_path / name
        root.mkdir(exist_ok=True)
        for path, content in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(content if isinstance(content, bytes) else content.encode())
        return root

    return make


@pytest.fixture
def service(make_repo):
    """Two small files, each with one obvious flaw on line 5."""
    return make_repo(
        {
            "orders.py": (
                "from db import cursor\n\n\n"
                "def find(order_id):\n"
                '    return cursor.execute(f"SELECT * FROM orders WHERE id = {order_id}")\n\n\n'
                "def checked(order_id):\n"
                "    if not order_id.isdigit():\n"
                "        raise ValueError(order_id)\n"
                "    return find(order_id)\n"
            ),
            "images.py": 'import os\n\n\ndef resize(name):\n    os.system("convert " + name)\n',
        }
    )
