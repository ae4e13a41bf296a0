"""`ctx install`, `ctx uninstall` and `ctxd`."""

import itertools
import json
import shutil
import subprocess
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctx_ls.agents.common import json_editing
from ctx_ls.agents.common.installer import Installer
from ctx_ls.agents.common.setup import SCOPES
from ctx_ls.agents.common.setup_parts import JsonHooks, OwnFile, TomlList, is_toml
from ctx_ls.agents.registry import agent_named
from ctx_ls.base.hook_faults import note_fault
from tests.claude import Session
from tests.code import SHIP, SHIPPING
from tests.editor import until
from tests.hooks import SETUPS, Agent
from tests.sandbox import BIN

OWN_HOOKS = (
    '\ufeff{\r\n\t// mine\r\n\t"hooks": {"Stop": [], "SessionStart": [{"hooks": [{"command": "say hi"}]}] /* too */},'
    '\r\n\t"env": {"É": "http://a"},\r\n}'
)
OWN_SERVERS = '{"mcpServers": {}, "servers": {"other": {"command": "x"} // last\n}}\n'
OWN_TOML = 'model = "o"  # mine\n[mcp_servers.other]\ncommand = "x"'
OWN_LISTS = 'mcp_servers = []\r\n\r\n[[hooks]]  # mine\r\ncommand = "say hi"'


def tree(repo, folder=None):
    return {
        path: path.is_file() and path.read_bytes()
        for path in (folder or repo.root).rglob("*")
        if not {".git", ".context", ".local"} & {*path.parts}
    }


def own_settings(part, has_settings):
    if isinstance(part, JsonHooks):
        return OWN_HOOKS.replace('"env"', '"version": 1, ' * (has_settings is True) + '"env"')
    return OWN_LISTS if isinstance(part, TomlList) else OWN_TOML if is_toml(part.file) else OWN_SERVERS


@pytest.mark.parametrize("scope", SCOPES)
def test_installing_twice_and_uninstalling_leaves_the_users_files_as_they_were(repo, open_project, scope):
    project = open_project(repo)

    def state():
        return tree(repo), tree(repo, repo.home), repo.read(".git/info/exclude")

    for has_settings, agent in itertools.product([False, True, "without a version"], SETUPS):
        installer = Installer(project.layout, project.git, agent_named(agent), SETUPS[agent], scope)
        for part in reversed(installer.parts if has_settings else []):
            if not isinstance(part, OwnFile):
                repo.write(part.file, own_settings(part, has_settings))
        before = state()
        assert installer.install()
        once = state()
        assert {(each.state, *each.missing_events) for each in installer.examine()} == {("ours",)}, agent
        assert (installer.install(), state()) == ([], once), agent
        installer.uninstall()
        assert state() == before, (agent, has_settings)


def test_what_the_user_adds_later_outlasts_uninstalling(repo):
    repo.ctx("init")
    repo.ctx("install", "claude-code")
    settings = json.loads(repo.read(".claude/settings.json"))
    settings["hooks"]["Stop"][0]["hooks"].append(mine := {"type": "command", "command": "say done"})
    repo.write(".claude/settings.json", json.dumps(settings | {"model": "x"}))
    repo.ctx("uninstall", "claude-code")
    assert json.loads(repo.read(".claude/settings.json")) == {"hooks": {"Stop": [{"hooks": [mine]}]}, "model": "x"}


def test_a_hook_that_the_user_has_added_to_is_kept_and_not_doubled(repo):
    repo.ctx("init")
    mine = {"Stop": [{"hooks": [{"type": "command", "command": "ctx-hook claude-code | tee -a hooks.log"}]}]}
    repo.write(".claude/settings.json", json.dumps({"hooks": mine}))
    repo.ctx("install", "claude-code")
    assert json.loads(repo.read(".claude/settings.json"))["hooks"]["Stop"] == mine["Stop"]
    assert "The Stop hook stays" in repo.ctx("uninstall", "claude-code").stderr
    assert json.loads(repo.read(".claude/settings.json")) == {"hooks": mine}


def test_an_inline_table_is_not_called_invalid(repo):
    repo.ctx("init")
    repo.write(".codex/config.toml", 'mcp_servers = {other = {command = "x"}}\n')
    before = tree(repo)
    assert "inline table" in repo.ctx("install", "codex", status=2).stderr
    assert tree(repo) == before


@pytest.mark.parametrize(
    ("agent", "file", "text", "key"),
    [
        ("claude-code", ".claude/settings.local.json", '{"disableAllHooks": true}', "disableAllHooks"),
        ("claude-code", "~/.claude/settings.json", '{"disabledMcpjsonServers": ["ctx"]}', "disabledMcpjsonServers"),
        ("codex", "~/.codex/config.toml", "[features]\nhooks = false\n", "features.hooks"),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}} // off', "hooksConfig.enabled"),
        ("gemini", ".gemini/settings.json", '{"mcp": {"allowed": ["other"]}}', "mcp.allowed"),
        ("gemini", ".gemini/settings.json", '{"mcp": {"allowed": ["ctx"]}, "hooksConfig": 1}', None),
    ],
)
def test_the_doctor_sees_an_agents_own_off_switch(repo, agent, file, text, key):
    repo.ctx("init")
    path = repo.write(file.replace("~", str(repo.home)), text)
    repo.ctx("install", agent)
    checks = json.loads(repo.run("ctxd", "doctor", "--json").stdout)["checks"]
    assert [each["fix"] for each in checks if each["area"] == "hooks"] == [key and f"Change {key} in {path}."]


@pytest.mark.parametrize("text", ['{"mcpServers": ', '{"mcpServers": []}'])
def test_a_broken_file_changes_nothing(repo, text):
    repo.ctx("init")
    repo.write(".mcp.json", text)
    assert ".mcp.json is not valid" in repo.ctx("install", "claude-code", status=2).stderr
    assert list(tree(repo).values()) == [text.encode()]


VALUES = st.recursive(
    st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
)


@given(st.dictionaries(st.text(max_size=3), VALUES, max_size=3), VALUES, st.sampled_from([None, 2, "\t"]))
def test_adding_to_json_is_undone_by_removing(document, value, indent):
    text = json.dumps(document, indent=indent)
    changed = json_editing.added(text, ["outer"], "inner", value)
    assert json.loads(changed) == document | {"outer": {"inner": value}}
    assert json_editing.removed(changed, ["outer"]) == text


def test_the_hook_runs_from_under_a_space_and_is_silent_once_it_is_gone(shop):
    folder = shop.home / "my tool's"
    folder.mkdir()
    shutil.copy(BIN / "ctx-hook", folder)
    shop.ctx("install", "claude-code", "--scope", "local")
    from_there = "import sys; from ctx_ls.cli.main import main; sys.executable = sys.argv.pop(1); main()"
    shop.run(BIN / "python", "-c", from_there, folder / "python", "install", "claude-code", "--scope", "local")
    (group,) = json.loads(shop.read(".claude/settings.local.json"))["hooks"]["SessionStart"]
    command, event = group["hooks"][0]["command"], Agent(shop).event("SessionStart")
    assert "NO-PRINT" in shop.run("sh", "-c", command, stdin=event).stdout
    shutil.rmtree(folder)
    gone = shop.run("sh", "-c", command, stdin=event)
    assert (gone.stdout, gone.stderr) == ("", "")
    assert "which is not there" in shop.run("ctxd", "doctor").stdout


@pytest.mark.parametrize(
    ("agent", "event", "expected"),
    [
        ("claude-code", {"hook_event_name": "preToolUse", "cursor_version": "3", "tool_name": "Write"}, "permission"),
        ("copilot", {"hook_event_name": "PreToolUse", "tool_name": "create_file"}, "permissionDecision"),
    ],
)
def test_cursor_and_copilot_are_denied_in_their_own_words(shop, agent, event, expected):
    event |= {"tool_input": {"filePath": str(shop.root / "src/a.py"), "content": "print(1)\n"}}
    assert json.loads(shop.run("ctx-hook", agent, stdin=json.dumps(event)).stdout)[expected] == "deny"


async def test_the_daemon_works_with_no_editor_open(shop):
    def status():
        return json.loads(shop.run("ctxd", "status", "--json").stdout)

    shop.run("ctxd", "start")
    try:
        assert "already" in shop.run("ctxd", "start").stdout
        assert status()["worker"] == {"pid": status()["pid"], "program": "ctxd"}
        Session(shop).ask(SHIP).write("ship.py", SHIPPING)
        await until(lambda: len(shop.shared_files()) == 2 and shop.report("index.json")["check_now"]["count"])
    finally:
        shop.run("ctxd", "stop")
    assert (status()["running"], status()["worker"]) == (False, None)
    assert shop.run("ctxd", "logs").stdout.rstrip().endswith("Stopped.")


def test_the_doctor_says_how_to_mend_each_thing(shop):
    def fixes():
        checks = json.loads(shop.run("ctxd", "doctor", "--json").stdout)["checks"]
        return {each["area"]: each["fix"] or each["message"] for each in checks if each["status"] != "ok"}

    shop.write(".context/project.yaml", "findings: {tools: [{name: house, command: no-such-linter}]}\n")
    shop.write(".context/intents/torn.jsonl", '{"type": "inte\n')
    found = fixes()
    expected = {"store": "damaged line", "hooks": "ctx install", "trust": "ctx trust", "retention": "ctx keep-logs"}
    assert {area: text for area, text in expected.items() if text not in found[area]} == {}
    (shop.root / ".context/intents/torn.jsonl").unlink()
    for command in (["install", "codex"], ["trust"], ["keep-logs"]):
        shop.ctx(*command)
    assert fixes() == {"checkers": "Install it, or add house to findings.disabled_checkers."}


@pytest.mark.parametrize(
    ("addition", "stays"),
    [
        ("startup_timeout_sec = 30\n", True),
        ('\n[mcp_servers.ctx.env]\nA = "1"\n', True),
        ('[mcp_servers.later]\ncommand = "y"\n', False),
        ("# a note\n[tui]\nanimations = false\n", False),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_uninstalling_never_changes_what_else_codexs_settings_mean(repo, open_project, addition, stays, line_end):
    project = open_project(repo)
    setup = Installer(project.layout, project.git, agent_named("codex"), SETUPS["codex"], "project")
    repo.write(".codex/config.toml", OWN_TOML.replace("\n", line_end))
    setup.install()
    repo.write(".codex/config.toml", repo.read(".codex/config.toml") + addition.replace("\n", line_end))
    before = tomllib.loads(repo.read(".codex/config.toml"))
    setup.install()
    assert tomllib.loads(repo.read(".codex/config.toml")) == before
    setup.uninstall()
    if not stays:
        del before["mcp_servers"]["ctx"]
    assert (tomllib.loads(repo.read(".codex/config.toml")), setup.is_installed()) == (before, stays)


def test_a_server_that_is_left_alone_is_mentioned(repo):
    repo.ctx("init")
    repo.write(".mcp.json", foreign := '{"mcpServers": {"ctx": {"command": "context-tool"}}}')
    done = repo.ctx("install", "claude-code")
    assert ("another MCP server named `ctx`" in done.stderr, "and the MCP server for" in done.stdout) == (True, False)
    assert "another MCP server named `ctx`" in repo.run("ctxd", "doctor").stdout
    repo.ctx("install", "codex")
    repo.write(".codex/config.toml", repo.read(".codex/config.toml") + "enabled = false\n")
    assert "stays in .codex/config.toml" in repo.ctx("uninstall", "codex").stderr
    assert repo.read(".mcp.json") == foreign


def test_the_logs_are_one_list_in_order_of_time(shop):
    note_fault(shop.root, "Before.")
    shop.run("ctxd", "start")
    shop.run("ctxd", "stop")
    note_fault(shop.root, "After.")
    lines = shop.run("ctxd", "logs").stdout.splitlines()
    assert [line.partition(" ")[2] for line in (lines[0], lines[-1])] == ["hook: Before.", "hook: After."]
    assert shop.run("ctxd", "logs", "--limit", "2").stdout.splitlines() == lines[-2:]


def test_the_logs_can_be_followed(repo):
    note_fault(repo.root, "The first.")
    with subprocess.Popen([BIN / "ctxd", "logs", "-f"], cwd=repo.root, stdout=subprocess.PIPE, text=True) as logs:
        try:
            assert logs.stdout.readline().endswith("hook: The first.\n")
            note_fault(repo.root, "The second.")
            assert logs.stdout.readline().endswith("hook: The second.\n")
        finally:
            logs.kill()
