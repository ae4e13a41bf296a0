"""Runs the steps of `ctx demo`. Everything shown is read back from the server or the store."""

import os
import shutil
import tempfile
import threading
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ctx_ls.base import processes
from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import decode, one_line, split_lines
from ctx_ls.cli.arguments import command, flag
from ctx_ls.cli.demo import sample
from ctx_ls.cli.demo.editor import ToyEditor
from ctx_ls.cli.terminal import say
from ctx_ls.store.files import read_json

_TIMEOUT_SECONDS = 60
_HOVERED_LINE = 5
_MISTAKE = "import os\n"


@command(flag("--keep", "keep the project, to open it in your editor"), examples=("", "--keep"), json=False)
def demo(args: Namespace) -> None:
    if shutil.which("git") is None:
        raise CtxError("The demo needs git; install it and try again.")
    scratch = Path(tempfile.mkdtemp(prefix="ctx-demo-")).resolve()
    root, home = scratch / "shop", scratch / "home"
    # The demo has its own home folder, so it never sees this user's logs or settings.
    kept = ("PATH", "SYSTEMROOT", "TMPDIR", "TEMP", "TZ", "PYTHONPATH", "LD_LIBRARY_PATH")
    env = {name: os.environ[name] for name in kept if name in os.environ}
    env |= {"HOME": str(home), "USERPROFILE": str(home), "GIT_CONFIG_NOSYSTEM": "1", "PYTHONUTF8": "1"}
    try:
        _prepare(root, home, env)
        with processes.spawn(processes.module_command("ctx_ls.lsp.main"), root, env) as server:
            watchdog = threading.Timer(_TIMEOUT_SECONDS, server.kill)
            watchdog.daemon = True
            watchdog.start()
            _tour(ToyEditor(server), root)
            server.wait()
    finally:
        if not args.keep:
            _remove(scratch)
    say()
    if args.keep:
        say("The project is kept in ", (str(root), "cyan"), wrap=False)
    say("In a repository of your own, start with ", ("ctx why FILE:LINE", "cyan"), ".")
    say("To add your agents' conversations, run ", ("ctx init --import-history", "cyan"), ".")


def _step(title: str) -> None:
    say()
    say((title, "bold green"))


def _remove(folder: Path) -> None:
    """Git's objects are read-only, and Windows does not delete such files."""
    for file in folder.glob("*/.git/objects/*/*"):
        with suppress(OSError):
            file.chmod(0o600)
    shutil.rmtree(folder, ignore_errors=True)


def _prepare(root: Path, home: Path, env: dict[str, str]) -> None:
    def run(*command: str) -> str:
        result = processes.run(command, root, env=env)
        if result.returncode:
            raise CtxError(f"The demo could not be set up: {one_line(decode(result.stderr), 300)}")
        return decode(result.stdout)

    for path, text in {
        root / sample.FILE: sample.SOURCE,
        root / ".context/decisions/ADR-001.md": sample.DECISION,
        home / ".claude/projects/shop/demo.jsonl": sample.session_log(root),
    }.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    run("git", "init", "--quiet")
    run("git", "config", "user.name", "demo")
    run("git", "config", "user.email", "demo@example.invalid")
    for message, text in sample.OLDER_COMMITS.items():
        (root / sample.OLDER_FILE).write_bytes(text.encode())
        run("git", "add", sample.OLDER_FILE)
        run("git", "commit", "--quiet", "--message", message)
    run("git", "add", ".")
    run("git", "commit", "--quiet", "--message", "Add discount codes")
    say(("A scratch project with a made-up Claude Code session. None of your own files are read.", "dim"))
    ctx = processes.module_command("ctx_ls.cli")
    _step("1. ctx init --import-history")
    for line in split_lines(run(*ctx, "init", "--import-history", "--yes")):
        if line.startswith(("Imported", "Wrote")):
            say(line, indent=3)
    _step(f"2. ctx why {sample.OLDER_FILE}:2, a line that only git explains")
    for line in split_lines(run(*ctx, "why", f"{sample.OLDER_FILE}:2"))[1:]:
        say(line, indent=1 * bool(line))


def _tour(editor: ToyEditor, root: Path) -> None:
    file = {"uri": (root / sample.FILE).as_uri()}
    editor.ask("initialize", processId=os.getpid(), rootUri=root.as_uri(), capabilities={}, clientInfo={"name": "demo"})
    editor.notify("initialized")
    opened = {**file, "languageId": "python", "version": 1, "text": sample.SOURCE}
    editor.notify("textDocument/didOpen", textDocument=opened)

    _step(f"3. Hover on line {_HOVERED_LINE + 1} of {sample.FILE}, which an agent wrote")
    say((split_lines(sample.SOURCE)[_HOVERED_LINE].strip(), "cyan"), indent=3)
    hover = editor.ask("textDocument/hover", textDocument=file, position={"line": _HOVERED_LINE, "character": 4})
    for line in split_lines(hover["contents"]["value"]):
        label, _, text = line.partition(":")
        say((f"{label}:", "magenta"), text, indent=3)

    _step("4. Type a mistake, and do not save")
    mistaken = _MISTAKE + sample.SOURCE
    editor.notify("textDocument/didChange", textDocument={**file, "version": 2}, contentChanges=[{"text": mistaken}])
    diagnostic = editor.diagnostics(version=2)[0]
    say((_MISTAKE.strip(), "cyan"), (f"   {diagnostic['code']}: {diagnostic['message']}", "yellow"), indent=3)

    _step("5. Meanwhile, an agent reading .context/ sees")
    unsaved = _wait_for_json(root / ".context/findings/relevant.json", lambda report: report["unsaved"])
    live = _wait_for_json(root / ".context/live.json", lambda report: report["editors"])[0]
    say(("live.json: ", "magenta"), f"editing {live['active']}, unsaved: {live['documents'][0]['dirty']}", indent=3)
    for finding in unsaved:
        text = f"{finding['file']}:{finding['line']} {finding['message']}"
        say(("findings/relevant.json: ", "magenta"), text, indent=3)

    _step("6. Apply the quick fix")
    context = {"diagnostics": [diagnostic], "only": ["quickfix"]}
    action = editor.ask("textDocument/codeAction", textDocument=file, range=diagnostic["range"], context=context)[0]
    changes = [{"range": edit["range"], "text": edit["newText"]} for edit in action["edit"]["changes"][file["uri"]]]
    editor.notify("textDocument/didChange", textDocument={**file, "version": 3}, contentChanges=changes[::-1])
    say(f"{action['title']}. Diagnostics left: {len(editor.diagnostics(version=3))}.", indent=3)
    editor.ask("shutdown")
    editor.notify("exit")


def _wait_for_json(path: Path, pick: Callable[[dict[str, Any]], Any]) -> Any:
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        if (report := read_json(path)) and (picked := pick(report)):
            return picked
        time.sleep(0.05)
    raise CtxError(f"The server did not update {path.name} within {_TIMEOUT_SECONDS} seconds.")
