"""The real ruff is made slow by a configuration that extends a pipe: it waits until the test writes to it."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.editor import until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


class Gate:
    def __init__(self, repo):
        self._root, self._pipe = repo.root, repo.home / "gate.toml"
        os.mkfifo(self._pipe)
        repo.write("slow/ruff.toml", f'extend = "{self._pipe}"\nlint.select = ["F"]\n')

    def waiting(self):
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if f"--stdin-filename={self._root}/slow".encode() in (process / "cmdline").read_bytes():
                    found.append(process.name)
        return found

    async def let_one_through(self):
        (run,) = await until(self.waiting)

        def has_ended():
            if run not in self.waiting():
                return True
            with suppress(OSError):
                os.close(os.open(self._pipe, os.O_WRONLY | os.O_NONBLOCK))

        await until(has_ended)


@pytest.fixture
def gate(repo):
    return Gate(repo)


async def test_a_late_result_for_an_old_version_is_never_shown(repo, gate, start_editor):
    editor = await start_editor(repo)
    editor.open("slow/a.py", "import os\n")
    await until(gate.waiting)
    editor.change("slow/a.py", "clean = 1\n")
    assert await editor.hover("slow/a.py", 1) == ""
    await gate.let_one_through()
    await gate.let_one_through()
    assert await editor.diagnostics("slow/a.py") == []
    assert [sent.version for sent in editor.published("slow/a.py")] == [2]


async def test_quick_edits_run_one_check_at_a_time_and_the_last_text_wins(repo, gate, start_editor):
    editor = await start_editor(repo)
    editor.open("slow/a.py", "")
    await until(gate.waiting)
    for number in range(50):
        editor.change("slow/a.py", f"name{number}\n")
        await asyncio.sleep(0.005)
        assert len(gate.waiting()) == 1
    await editor.hover("slow/a.py", 1)
    await gate.let_one_through()
    await gate.let_one_through()
    assert [each.message for each in await editor.diagnostics("slow/a.py")] == ["Undefined name `name49`"]
    assert len(editor.published("slow/a.py")) == 1


async def test_closing_during_a_slow_check_leaves_nothing_shown(repo, gate, start_editor):
    editor = await start_editor(repo)
    editor.open("slow/a.py", "import os\n")
    await until(gate.waiting)
    editor.close("slow/a.py")
    await until(lambda: editor.published("slow/a.py"))
    await gate.let_one_through()
    editor.open("quick.py", "oops\n")
    await editor.diagnostics("quick.py")
    assert [list(sent.diagnostics) for sent in editor.published("slow/a.py")] == [[]]


async def test_a_hung_checker_blocks_no_other_file(repo, gate, start_editor):
    editor = await start_editor(repo)
    editor.open("slow/a.py", "import os\n")
    await until(gate.waiting)
    editor.open("quick.py", "print(oops)\n")
    assert await editor.codes("quick.py") == ["F821"]


@pytest.mark.parametrize("ending", ["editor dies", "pipe closes", "signal", "shutdown"])
async def test_no_process_survives_the_editor(repo, gate, start_editor, ending):
    with subprocess.Popen(["sleep", "120"]) as stand_in:
        editor = await start_editor(repo, process_id=stand_in.pid)
        editor.open("slow/a.py", "import os\n")
        await until(gate.waiting)
        if ending == "editor dies":
            stand_in.kill()
            stand_in.wait()
        elif ending == "pipe closes":
            editor.process.stdin.close()
        elif ending == "signal":
            editor.process.send_signal(signal.SIGTERM)
        else:
            await editor.client.shutdown_session()
        await until(lambda: editor.process.returncode is not None and not gate.waiting())
        assert editor.process.returncode == (0 if ending == "shutdown" else 1)
        stand_in.kill()
