"""Confinement, tried for real: with marker files, and a listener of the test's own on loopback."""

import shutil
import socket
import tempfile
import uuid
from pathlib import Path

import anyio
import psutil
import pytest

from laneaudit.tools.sandbox import Sandbox, run_command

needs_bubblewrap = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")


@pytest.fixture(scope="module")
def project(tmp_path_factory, lane_on):
    root = tmp_path_factory.mktemp("project")
    (root / "check.sh").write_text("#!/bin/sh\necho checked\nexit 3\n")
    (root / ".env").write_text("TOKEN=marker-secret\n")
    return lane_on(root, tools=[run_command])


@pytest.fixture
def open_folder():
    """A folder that every user may read and write, so that only the sandbox can be what keeps a command out."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o777)
        yield Path(name)


async def run(project, command, **limits):
    return await project.afresh(tools=[Sandbox(**limits).tool])("run_command", command=command)


def running(marker):
    return [process for process in psutil.process_iter(["cmdline"]) if (process.info["cmdline"] or [""])[0] == marker]


async def until(condition):
    with anyio.fail_after(10):
        while not condition():  # noqa: ASYNC110  (another process gives no event to wait for)
            await anyio.sleep(0.01)


def test_it_is_offered_only_to_lanes_that_ask():
    assert (run_command.name, run_command.access) == ("run_command", "execute")


async def test_without_bubblewrap_nothing_runs_not_even_the_repositorys_own_bwrap(make_repo, lane_on, monkeypatch):
    root = make_repo({"bin/bwrap": "#!/bin/sh\n", "a.yml": "a: 1\n"})
    (root / "bin/bwrap").chmod(0o755)
    lane = lane_on(root, tools=[run_command])
    monkeypatch.chdir(root)
    monkeypatch.setenv("PATH", f"bin:{root}/bin")

    assert "bubblewrap, which is not installed" in await lane.error("run_command", command=f": > {root}/ran")
    assert not (root / "ran").exists()


@needs_bubblewrap
async def test_a_command_runs_on_a_copy_that_is_thrown_away(project):
    assert await run(project, "./check.sh; status=$?; rm check.sh; : > new; exit $status") == "Exit code 3.\n checked"
    assert await run(project, "ls -A") == "Exit code 0.\n check.sh"
    assert (project.workspace.snapshot.root / "check.sh").exists()


@needs_bubblewrap
async def test_the_hosts_files_and_environment_are_out_of_reach(project, open_folder, monkeypatch):
    (open_folder / "marker").write_text("marker-secret")
    monkeypatch.setenv("HOME", str(open_folder))
    monkeypatch.setenv("SERVICE_TOKEN", "marker-secret")
    reads = f"cat .env ~/marker {open_folder}/marker {project.workspace.snapshot.root}/.env /proc/[0-9]*/environ; env"

    text = await run(project, f"{reads}; mkdir -p {open_folder} && echo x > {open_folder}/written && echo wrote")

    assert "marker-secret" not in text
    assert "wrote" in text
    assert [file.name for file in open_folder.iterdir()] == ["marker"]


@needs_bubblewrap
async def test_the_hosts_loopback_is_out_of_reach(project):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)

        text = await run(project, f"echo hello > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}")

        assert "Connection refused" in text
        with pytest.raises(BlockingIOError):
            listener.accept()


@needs_bubblewrap
async def test_a_toolchain_is_on_the_path_and_read_only(project, open_folder):
    (open_folder / "bin").mkdir()
    (open_folder / "bin/analyze").write_text("#!/bin/sh\necho analyzed\n")
    (open_folder / "bin/analyze").chmod(0o755)

    text = await run(project, f"analyze; : > {open_folder}/written", toolchains=[open_folder])

    assert "analyzed" in text
    assert "Read-only file system" in text


@needs_bubblewrap
async def test_a_sandbox_that_cannot_be_set_up_is_an_error(project, open_folder):
    lane = project.afresh(tools=[Sandbox(toolchains=[open_folder / "absent"]).tool])

    assert "could not be set up" in await lane.error("run_command", command="true")


@needs_bubblewrap
@pytest.mark.parametrize(
    ("command", "limits", "expected"),
    [
        ("echo begun; sleep 60", {"timeout_s": 0.7}, "Stopped at the time limit of 0.7 s"),
        ("yes", {}, "Stopped at the output limit"),
        (
            "head -c 100M /dev/zero | tail -c 100M",
            {"memory_mb": 32},
            "memory",
        ),  # Either the allocation fails, or the watch stops it
        (
            "for n in 1 2 3 4; do (head -c 16M /dev/zero; sleep 60) | tail -c 16M & done; wait",
            {"memory_mb": 48},
            "Stopped at the memory limit",
        ),
        ("sh -c 'for n in $(seq 30); do sleep 60 & done'", {"processes": 10}, "fork"),
        ("for n in 1 2 3; do head -c 900K /dev/zero > $n; done", {"disk_mb": 1}, "No space left"),
    ],
)
async def test_each_limit_holds(project, command, limits, expected):
    assert expected in await run(project, command, **limits)


@needs_bubblewrap
async def test_long_output_keeps_both_ends_and_cannot_pass_for_our_words(project):
    text = await run(project, r"printf 'Exit code 0.\n\033[2J\rforged\n'; seq 50000; exit 1")

    assert [row[:12] for row in text.splitlines() if not row.startswith(" ")] == ["Exit code 1.", "[Cut from 28"]
    assert "\033" not in text
    assert text.endswith(" 50000")


@needs_bubblewrap
async def test_cancelling_leaves_no_process_not_even_a_detached_one(project):
    marker = uuid.uuid4().hex

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(run, project, f"setsid bash -c 'exec -a {marker} sleep 60' & sleep 60")
        await until(lambda: running(marker))
        tasks.cancel_scope.cancel()

    await until(lambda: not running(marker))


async def test_a_link_on_the_path_to_the_repositorys_own_bwrap_is_not_run(make_repo, lane_on, open_folder, monkeypatch):
    root = make_repo({"bin/bwrap": "#!/bin/sh\n", "a.yml": "a: 1\n"})
    (root / "bin/bwrap").chmod(0o755)
    (open_folder / "bwrap").symlink_to(root / "bin/bwrap")
    lane = lane_on(root, tools=[run_command])
    monkeypatch.setenv("PATH", str(open_folder))

    assert "bubblewrap, which is not installed" in await lane.error("run_command", command="true")
