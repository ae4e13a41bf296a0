"""The installed commands and plugins, run as their clients run them, with and without ctx-ls."""

import json
import re
from pathlib import Path

import pytest

import ctx_ls
from ctx_ls.agents.common.hook_commands import is_as_we_write, program_in
from ctx_ls.agents.common.setup import SERVER_VARIABLES
from ctx_ls.agents.common.setup_parts import JsonHooks, TomlList
from tests.hooks import SETUPS, parts_of

EVENT = """{"prompt": "fix `touch ran` and $(touch ran)"}"""
# Cursor's command line appends the event, and on Windows its clients pipe it in these two ways.
APPENDED = f"COMMAND <<'EOF'\n{EVENT}\nEOF"
PIPED = [f"'{EVENT}' | & {{ $input | COMMAND }}", f"'{EVENT}' | & COMMAND"]
FOR_POWERSHELL = {
    "claude-code": "command",
    "codex": "commandWindows",
    "gemini": "command",
    "cursor": "command",
    "copilot": "powershell",
    "mistral-vibe": "command",
}
PWSH = {
    "POWERSHELL_TELEMETRY_OPTOUT": "1",
    "POWERSHELL_UPDATECHECK": "Off",
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
}
DRIVE_CLINE = """
globalThis.setTimeout = () => ({ unref() {} }); // A busy machine must not make an answer late.
const { default: plugin } = await import(process.argv[1]);
plugin.setup({}, { session: { sessionId: "s" }, workspaceInfo: { rootPath: process.cwd() } });
const snapshot = { messages: [{ role: "user", content: [{ text: "The negative quantity bug is back" }] }] };
const input = { path: "src/cart.py", insert_line: 2, new_text: "    print(sku)" };
const edit = { snapshot, toolCall: { toolName: "editor", toolCallId: "1" }, input };
console.log(JSON.stringify([await plugin.hooks.beforeRun?.({ snapshot }), await plugin.hooks.beforeTool?.(edit)]));
"""


def hooks_of(agent, scope="project", **target):
    """One hook entry of each file that has commands."""
    for part in parts_of(agent, scope, **target):
        if isinstance(part, JsonHooks):
            entry = next(iter(part.entries.values()))
            yield entry.get("hooks", [entry])[0]
        elif isinstance(part, TomlList) and "hooks" in part.features:
            yield part.entries[0]


def echoing_hook(repo, folder, name="ctx-hook"):
    repo.write(repo.home / folder / name, '#!/bin/sh\necho "$1 $(cat)"\n').chmod(0o755)
    return repo.home / folder


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_committed_command_passes_the_event_on_and_is_quiet_without_ctx_ls(repo, shell):
    folder = echoing_hook(repo, "bin")
    commands = [
        (agent, hook[key]) for agent in SETUPS for hook in hooks_of(agent) for key in {"command", "bash"} & {*hook}
    ]
    commands += [("cursor", APPENDED.replace("COMMAND", hook["command"])) for hook in hooks_of("cursor")]
    assert len(commands) == 10
    for agent, command in commands:
        there = repo.run(shell, "-c", command, stdin=EVENT * ("EOF" not in command), env={"PATH": f"{folder}:/bin"})
        gone = repo.run(shell, "-c", command, stdin=EVENT, env={"PATH": "/bin"})
        assert (there.stdout, there.stderr) == (f"{agent} {EVENT}\n", ""), command
        assert (gone.stdout, gone.stderr) == ("{}\n" * (agent == "cursor"), ""), command
    assert repo.git("status", "--short") == ""


def test_powershell_runs_the_commands_too(repo, install):
    pwsh = install("pwsh")
    echoing_hook(repo, "a b")
    folder = echoing_hook(repo, "a b", "ctx-hook.exe")
    spaced = {"locate": lambda name: f"{folder}/{name}", "on_windows": True}
    scripts = {}
    for agent, key in FOR_POWERSHELL.items():
        for hook in (*hooks_of(agent), *hooks_of(agent, "local", **spaced)):
            for way in PIPED if agent == "cursor" else ["COMMAND"]:
                # Starting PowerShell is slow, so each form is tried once.
                script = way.replace("COMMAND", hook[key])
                scripts.setdefault(script.replace(agent, ""), (agent, script))

    def run(script, path):
        done = repo.run(pwsh, "-NoProfile", "-Command", script, stdin=EVENT, env=PWSH | {"PATH": path})
        return done.stdout, done.stderr

    for agent, script in scripts.values():
        assert run(script, f"{folder}:/bin") == (f"{agent} {EVENT}\n", ""), script
    folder.rename(repo.home / "gone")
    assert {run(script, "/bin") for _, script in scripts.values()} == {("", "")}


@pytest.mark.parametrize(
    ("path", "on_windows"),
    [("/opt/bin", False), ("/my tool's", False), ("C:\\Tools", True), ("C:\\Users\\A B", True)],
)
def test_every_command_that_we_write_is_known_again(path, on_windows):
    program = f"{path}\\ctx-hook.EXE" if on_windows else f"{path}/ctx-hook"
    for agent in SETUPS:
        for hook in hooks_of(agent, "user", locate=lambda name: program, on_windows=on_windows):
            commands = [value for value in hook.values() if "ctx-hook" in str(value)]
            assert [each for each in commands if not is_as_we_write(each)] == []
            assert not is_as_we_write(f"{commands[0]} | tee log")
            assert program_in(commands[0]) == program.replace("\\", "/")
    (codex,) = hooks_of("codex", "user", locate=lambda name: program, on_windows=on_windows)
    assert codex["commandWindows"].startswith('& "') == (" " in path)


def test_clines_plugin_briefs_and_denies_and_every_plugin_is_idle_without_ctx_ls(shop, install):
    node = install("node")

    def run(agent, script, **options):
        shop.ctx("install", agent)
        module = shop.write(shop.home / f"{agent}.mjs", shop.read(parts_of(agent)[0].file))
        return json.loads(shop.run(node, "--input-type=module", "-e", script, module, **options).stdout)

    start, edit = run("cline", DRIVE_CLINE)
    assert ("NO-PRINT" in start["appendContext"], "context-revival" in start["appendContext"]) == (True, True)
    assert (edit["skip"], "src/cart.py:2 [NO-PRINT]" in edit["reason"]) == (True, True)
    without = {"env": {"PATH": "/bin"}}
    assert run("cline", DRIVE_CLINE, **without) == [None, None]
    # Neither gets an interface, so any use of one would fail.
    call = "const { default: plugin } = await import(process.argv[1]); console.log(JSON.stringify([%s]))"
    assert run("opencode", call % "await plugin.server({}), await plugin.setup({})", **without) == [{}, None]
    assert run("pi", call % "plugin()", **without) == [None]


def test_codex_passes_on_every_variable_that_moves_an_agents_logs():
    sources = (path for path in Path(ctx_ls.__file__).parent.glob("agents/*/*.py") if path.name != "setup.py")
    read = {
        name for path in sources for name in re.findall(r'(?:named_by|os\.environ\.get)\("(\w+)"', path.read_text())
    }
    assert read - {*SERVER_VARIABLES} == set()
    assert parts_of("codex")[1].entry["env_vars"] == list(SERVER_VARIABLES)
