"""Runs on Windows, and tries the commands of agents' shells and of checkers, a worker's log and the demo's end."""

import json
import sys
from pathlib import Path

from ctx_ls.agents.common.shell.planned_edits import planned_edits
from ctx_ls.agents.common.shell.written_text import shell_changes
from ctx_ls.base import processes
from ctx_ls.cli.demo.tour import _remove
from ctx_ls.store.layout import Layout
from ctx_ls.worker.daemons import Daemon

folder = Path("C:/work/R&D")
folder.mkdir()
(folder / "a.py").write_text("old\n")

for command in (
    "echo new > '/c/work/R&D/a.py'",
    "cd /c && echo new > 'work/R&D/a.py'",
    "echo new | tee '/c/work/R&D/a.py'",
    "sed -i s/old/new/ '/c/work/R&D/a.py'",
):
    assert [Path(edit.path) for edit in planned_edits(command, "C:\\users", list)] == [folder / "a.py"], command
    assert [Path(each.cwd, each.path) for each in shell_changes(command, "1", 0, "C:\\users")] == [folder / "a.py"]

# This hands its arguments on, as npm's batch files do.
(folder / "echo.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
tool = folder / "tool.cmd"
tool.write_text(f'@"{sys.executable}" -S echo.py %*\n')
words = ["--flag", "R&D.js", "my (app)/送料.js", "a^b|c", "C:\\My Shop\\"]
assert json.loads(processes.run([str(tool), *words], folder).stdout) == words

daemon = Daemon(Layout(folder, print), "started")
for word in ("first", "second"):
    daemon.spawn([sys.executable, "-S", "-c", f"print('{word}')"]).wait()
assert daemon.log_file.read_text().split() == ["first", "second"]

# The console of a child that has just ended may still hold its folder, so this is another one.
demo = Path("C:/work/demo")
(stored := demo / "shop/.git/objects/ab/cd").parent.mkdir(parents=True)
stored.touch(0o444)
_remove(demo)
assert not demo.exists()
print("Checked.")
