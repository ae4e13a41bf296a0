"""An idle server's jobs sleep. Here they never wake by themselves, so only their signs can wake them."""

import threading

import pytest

from ctx_ls.base import processes
from ctx_ls.hooks.in_worker import answer_in_worker
from ctx_ls.worker import scheduler
from ctx_ls.worker.headless import headless_worker
from tests.claude import Session
from tests.editor import until


@pytest.fixture(autouse=True)
def deep_sleep(monkeypatch):
    for name, seconds in {"SLEEP_SECONDS": 3600, "ACTIVE_SECONDS": 0.5, "TICK_SECONDS": 0.05}.items():
        monkeypatch.setattr(scheduler, name, seconds)
    # A worker that ends forbids its process to start programs, and later tests share this process.
    monkeypatch.setattr(processes, "_closing", threading.Event())


async def test_what_other_processes_do_rouses_a_sleeping_worker(repo, open_project):
    repo.write("ruff.toml", 'lint.select = ["F"]\n')
    repo.commit()
    repo.init()
    repo.commit()

    async def while_asleep(action, effect):
        await until(lambda: not jobs.is_active)
        action()
        await until(effect)

    def shared():
        return b"".join(file.read_bytes() for file in repo.shared_files())

    with headless_worker(open_project(repo), answer_in_worker) as jobs:
        await while_asleep(lambda: repo.write("a.py", "import os\n"), lambda: repo.report("metadata.json")["total"])
        await while_asleep(lambda: repo.git("add", "a.py"), lambda: repo.report("live.json")["phase"] == "pre_commit")
        await while_asleep(
            lambda: repo.write(repo.home / ".config/ctx-ls/settings.yaml", "mode: flow\n"),
            lambda: repo.report("metadata.json")["mode"] == "flow",
        )
        # The agent's folder of logs does not exist yet, so nothing watches it.
        await while_asleep(lambda: Session(repo).ask("Add b").write("b.py", "b = 1\n"), lambda: b"Add b" in shared())
        await while_asleep((repo.root / ".context/live.json").unlink, lambda: repo.report("live.json"))
