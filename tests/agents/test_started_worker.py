"""The worker that a hook starts. Every test ends by showing that no process is left in its folders."""

import json
import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

import ctx_ls
from ctx_ls.base import hook_address
from ctx_ls.base.hook_address import worker_of
from tests.claude import Session
from tests.editor import until
from tests.hooks import Agent
from tests.sandbox import BIN, Repo, is_running

pytestmark = pytest.mark.skipif(not os.path.exists("/proc/self/cwd"), reason="it finds processes through /proc")


def processes_in(folder):
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            found += [int(entry.name)] if os.readlink(entry / "cwd").startswith(f"{folder}/") else []
    return found


@pytest.fixture(autouse=True)
async def no_orphans(scratch):
    yield
    try:
        await until(lambda: not processes_in(scratch))
    finally:
        for process in processes_in(scratch):
            os.kill(process, signal.SIGKILL)


@pytest.fixture
def shop(shop):
    del shop.env["CTX_START_WORKER"]
    return shop


def set_hooks(repo, **values):
    repo.write(repo.home / ".config/ctx-ls/settings.yaml", json.dumps({"hooks": values}))


def log_of(repo):
    return "".join(file.read_text() for file in (repo.root / ".git/ctx").glob("ctxd-*.log"))


async def started(repo):
    process, program = await until(lambda: worker_of(str(repo.root)))
    assert program == "ctx-worker"
    return process


async def ended(process):
    await until(lambda: not is_running(process))


async def test_many_first_hooks_start_one_worker_which_holds_no_pipe_and_ends_when_idle(shop, scratch):
    reader, writer = os.pipe()
    event = Agent(shop).event("SessionStart").encode()
    options = {"cwd": shop.root, "env": shop.env | {"GIT_INDEX_FILE": ".git/index"}, "capture_output": True}
    # Both of these reads return only when nobody holds the pipes' other ends.
    first = subprocess.run([BIN / "ctx-hook", "claude-code"], input=event, pass_fds=[writer], timeout=60, **options)
    os.close(writer)
    with open(reader) as inherited:
        assert (inherited.read(), b"NO-PRINT" in first.stdout) == ("", True)
    worker = await started(shop)
    assert os.getsid(worker) == worker
    assert b"GIT_INDEX_FILE" not in Path(f"/proc/{worker}/environ").read_bytes()

    os.kill(worker, signal.SIGKILL)
    await ended(worker)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: Agent(shop).hook("Stop"), range(4)))
    worker = await started(shop)
    await until(lambda: processes_in(scratch) == [worker] and log_of(shop).count("A hook started") == 2)
    assert "Traceback" not in log_of(shop)

    # The worker follows the logs, with no hook's help.
    assert "oops" in Agent(shop).edit("src/cart.py", "len(items)", "oops")
    Session(shop).ask("Add a tax").write("src/tax.py", "RATE = 19\n")
    await until(lambda: any(b"Add a tax" in file.read_bytes() for file in shop.shared_files()))
    assert (Agent(shop).hook("Stop"), worker_of(str(shop.root))[0]) == ("", worker)
    set_hooks(shop, worker_idle="1s")
    await ended(worker)
    assert "it was idle" in log_of(shop)


def test_nothing_starts_without_consent_or_when_it_is_turned_off(shop, scratch):
    clone = shop.clone(scratch / "clone")
    del clone.env["CTX_START_WORKER"]
    assert "NO-PRINT" in Agent(clone).start()
    assert "NO-PRINT" in Agent(shop).start(env={"CTX_START_WORKER": "off"})
    for setting in ("start_worker", "enabled"):
        set_hooks(shop, **{setting: False})
        Agent(shop).start()
    assert not [*scratch.glob("*/.git/ctx/started-*"), *processes_in(scratch)]


async def test_it_ends_with_its_worktree_and_with_its_repository_and_brings_neither_back(shop, scratch):
    shop.git("worktree", "add", "-q", scratch / "other")
    other = Repo(scratch / "other", shop.home)
    other.env = shop.env
    for repo in (shop, other):
        Agent(repo).start()
    for repo, worker in [(repo, await started(repo)) for repo in (other, shop)]:
        # One step, as a file manager does it. A deletion file by file may meet a write of any watching program.
        shutil.move(repo.root, scratch / f"deleted-{worker}")
        await ended(worker)
        assert not repo.root.exists()


async def test_it_ends_on_an_upgrade_in_place_and_on_one_into_another_folder(shop, scratch):
    package = scratch / "site/ctx_ls"
    package.mkdir(parents=True)
    for part in Path(ctx_ls.__file__).parent.iterdir():
        if part.name not in ("__init__.py", "__pycache__"):
            (package / part.name).symlink_to(part)
    source, older = Path(ctx_ls.__file__).read_text(), {"PYTHONPATH": str(package.parent)}
    for version, upgrade in [
        ("0.0.1", lambda: (package / "__init__.py").unlink()),
        ("0.0.20", lambda: Agent(shop).start()),
    ]:
        (package / "__init__.py").write_text(source.replace(ctx_ls.__version__, version))
        Agent(shop).hook("Stop", env=older)
        await until(lambda version=version: f"a worker of ctx-ls {version}" in log_of(shop))
        upgrade()
        await until(lambda: not processes_in(scratch))
    assert "ctx-ls was upgraded" in log_of(shop)


async def test_it_makes_way_for_an_editor_and_for_ctxd(shop, start_editor):
    Agent(shop).start()
    worker = await started(shop)
    editor = await start_editor(shop)
    await ended(worker)
    assert "NO-PRINT" in Agent(shop).start()
    await until(lambda: worker_of(str(shop.root))[0] == editor.process.pid)
    assert log_of(shop).count("A hook started") == 1
    await editor.stop()

    Agent(shop).start()
    worker = await started(shop)
    shop.run("ctxd", "start")
    try:
        assert worker_of(str(shop.root))[1] != "ctx-worker"
        await ended(worker)
    finally:
        shop.run("ctxd", "stop")


async def test_an_agent_with_its_logs_elsewhere_is_captured_and_gets_a_worker_of_its_own(shop):
    set_hooks(shop, worker_idle="never")
    Agent(shop).start()
    worker = await started(shop)
    session, elsewhere = Session(shop), {"CLAUDE_CONFIG_DIR": str(shop.home / "work")}
    session.log = shop.home / "work" / session.log.relative_to(shop.home / ".claude")
    session.log.parent.mkdir(parents=True)
    session.ask("Add a tax").write("src/tax.py", "RATE = 19\n")
    Agent(shop, session=session).hook("Stop", env=elsewhere)
    assert "Add a tax" in shop.prompts()
    assert worker_of(str(shop.root))[0] == worker

    set_hooks(shop, worker_idle="1m")
    await until(lambda: Agent(shop).hook("Stop", env=elsewhere) or "another environment" in log_of(shop))
    await ended(worker)
    Agent(shop).hook("Stop", env=elsewhere)
    worker = await started(shop)
    assert b"CLAUDE_CONFIG_DIR" in Path(f"/proc/{worker}/environ").read_bytes()
    assert "a hook started" in shop.run("ctxd", "stop").stdout
    await ended(worker)


def test_where_a_sandbox_forbids_sockets_there_is_no_worker_to_ask(repo, monkeypatch):
    def forbidden():
        raise PermissionError

    monkeypatch.setattr(hook_address, "socket_path", lambda root: f"{root}/worker.sock")
    monkeypatch.setattr(hook_address, "new_connection", forbidden)
    assert hook_address.ask_worker(str(repo.root), b"claude-code\0{}", 1) is None
    assert not hook_address.takes_mcp_calls(str(repo.root))
