"""Installing for a team, for one clone and for one person, and `ctx agents`."""

import json

import pytest

from tests.claude import Session
from tests.hooks import SETUPS, Agent
from tests.sandbox import BIN
from tests.terminal import in_terminal

EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop")


def write_as_0_1_0(repo, command=f"{BIN}/ctx-hook claude-code 2>/dev/null || true"):
    entry = {"hooks": [{"type": "command", "command": command, "timeout": 15}]}
    repo.write(".claude/settings.json", json.dumps({"hooks": {event: [entry] for event in EVENTS}}))
    repo.write(".mcp.json", json.dumps({"mcpServers": {"ctx": {"command": f"{BIN}/ctx", "args": ["mcp"]}}}))


def hook_checks(repo, **options):
    checks = json.loads(repo.run(BIN / "ctxd", "doctor", "--json", **options).stdout)["checks"]
    return [(each["status"], each["message"]) for each in checks if each["area"] == "hooks"]


def scopes(repo):
    return {each["name"]: each["scopes"] for each in repo.json("agents")["agents"] if each["installed"]}


def test_a_projects_files_name_no_paths_and_a_teammate_has_nothing_to_change(repo, tmp_path):
    for agent in SETUPS:
        repo.ctx("install", agent)
    repo.commit()
    assert [each for each in (BIN, repo.root, repo.home) if str(each) in repo.git("show")] == []
    teammate = repo.clone(tmp_path / "theirs", tmp_path / "their home")
    teammate.write(".pi/extensions/ctx-ls.js", teammate.read(".pi/extensions/ctx-ls.js").replace("\n", "\r\n"))
    assert [teammate.ctx("install", agent).stdout[:7] for agent in ("copilot", "pi")] == ["Already"] * 2
    assert scopes(teammate) == {agent: ["project"] for agent in SETUPS}
    assert {status for status, _ in hook_checks(teammate)} == {"ok"}
    off_path = {"env": {"PATH": "/usr/bin:/bin"}}
    assert all("not on PATH" in message for _, message in hook_checks(teammate, **off_path))
    assert f"until {BIN} is on your PATH" in teammate.ctx("install", "codex", **off_path).stderr


def test_a_person_keeps_the_servers_out_of_the_repository_unless_they_say_otherwise(repo):
    repo.init()
    write_as_0_1_0(repo)
    asked = [agent for agent in SETUPS if "instead?" in in_terminal(repo, "install", agent, typed="\n")]
    assert {*SETUPS} - {*asked} == {"opencode", "kilo", "pi", "cline"}
    repo.commit()
    listing = repo.git("grep", "--files-with-matches", "-E", '"(mcp|lsp)"|\\[mcp\\]', "--", ":!.context").split()
    assert [name for name in listing if not name.endswith(".js")] == []
    assert "ctx" in json.loads(repo.read(repo.home / ".gemini/settings.json"))["mcpServers"]
    assert "hooks" not in json.loads(repo.read(repo.home / ".gemini/settings.json"))
    assert {status for status, _ in hook_checks(repo)} == {"ok"}
    assert "instead?" not in in_terminal(repo, "install", "gemini") and repo.git("status", "--short") == ""
    assert "ctx install gemini" not in repo.ctx("agents").stdout
    repo.ctx("uninstall", "gemini", "--scope", "user")
    assert "ctx install gemini" in repo.ctx("agents").stdout
    assert "instead?" in in_terminal(repo, "install", "gemini", typed="y\n")
    assert "mcpServers" in repo.read(".gemini/settings.json")
    assert "Already set up: " in (again := in_terminal(repo, "install", "gemini")) and "instead?" not in again


def test_a_team_can_commit_the_hooks_alone_and_each_person_adds_the_server(repo):
    assert "--no-mcp leaves that out" in repo.ctx("install", "claude-code").stdout
    assert "--no-mcp" not in repo.ctx("install", "opencode").stdout
    assert "Removed the MCP server from .mcp.json" in repo.ctx("install", "claude-code", "--no-mcp").stdout
    for agent in SETUPS:
        only_mcp = agent in ("kimi-code", "continue")
        refusal = repo.ctx("install", agent, "--no-mcp", status=2 * only_mcp).stderr
        assert ("has only an MCP server" in refusal) == only_mcp
    repo.commit()
    listing = repo.git("grep", "--files-with-matches", '"mcp"').split()
    assert [name for name in listing if not name.endswith(".js")] == []
    assert ("ok", "Gemini CLI has the hooks.") in hook_checks(repo)
    repo.ctx("install", "gemini", "--scope", "user")
    assert ("ok", "Gemini CLI has the hooks and the MCP server (user scope).") in hook_checks(repo)
    assert {status for status, _ in hook_checks(repo)} == {"ok"}
    assert "only with --scope project" in repo.ctx("install", "codex", "--scope=user", "--no-mcp", status=2).stderr
    repo.ctx("uninstall", "claude-code")
    assert not (repo.root / ".claude").exists()


@pytest.mark.parametrize("scope", ["local", "user"])
def test_a_personal_set_up_leaves_git_nothing_to_commit(repo, scope):
    for agent in SETUPS:
        repo.ctx("install", agent, "--scope", scope)
    assert repo.git("status", "--short") == ""
    assert scopes(repo) == {agent: [scope] for agent in SETUPS}
    assert [status for status, _ in hook_checks(repo)] == ["ok"] * len(SETUPS)


def test_in_the_home_folder_the_files_are_the_users(repo):
    repo.ctx("install", "claude-code", "--scope", "user", cwd=repo.home)
    assert hook_checks(repo) == [("ok", "Claude Code has the hooks and the MCP server (user scope).")]
    repo.git("init", "-q", cwd=repo.home)
    assert "use --scope user" in repo.ctx("install", "claude-code", cwd=repo.home, status=2).stderr


def test_a_folder_that_is_linked_out_of_the_repository_is_only_refused_for_writing(repo):
    repo.write(repo.home / "shared/hooks.json", '{"about": "ctx"}')
    (repo.root / ".cursor").symlink_to(repo.home / "shared")
    assert "leads outside" in repo.ctx("install", "cursor", status=2).stderr
    repo.ctx("install", "cursor", "--scope", "user")
    assert [status for status, _ in hook_checks(repo)] == ["ok"]


def test_claude_codes_local_server_is_listed_under_the_main_worktree(repo, tmp_path):
    repo.commit()
    repo.git("worktree", "add", "-q", tmp_path / "other")
    repo.ctx("install", "claude-code", "--scope", "local", cwd=tmp_path / "other")
    server = {"command": str(BIN / "ctx"), "args": ["mcp"]}
    assert json.loads(repo.read(repo.home / ".claude.json")) == {
        "projects": {str(repo.root): {"mcpServers": {"ctx": server}}}
    }
    assert repo.git("status", "--short", cwd=tmp_path / "other") == ""


def test_a_local_set_up_never_changes_a_tracked_file(repo):
    repo.write(".gemini/settings.json", "{}")
    repo.write(".vscode/mcp.json", "{}")
    repo.commit()
    assert "Git tracks .gemini/settings.json" in repo.ctx("install", "gemini", "--scope", "local", status=2).stderr
    assert "Git tracks .vscode/mcp.json" in repo.ctx("install", "copilot", "--scope", "local").stderr
    assert (repo.git("status", "--short"), scopes(repo)) == ("", {"copilot": ["local"]})
    assert hook_checks(repo) == [("ok", "Copilot has the hooks and the MCP server (local scope).")]


def test_a_shared_file_moves_between_scopes_and_uninstalling_takes_the_nearest(repo):
    for scope in ("user", "local", "project"):
        repo.ctx("install", "gemini", "--scope", scope)
    assert (scopes(repo), repo.git("status", "--short")) == ({"gemini": ["project", "user"]}, "?? .gemini/")
    assert (repo.read(".gemini/settings.json").count("ctx-hook"), str(BIN) in repo.read(".gemini/settings.json")) == (
        6,
        False,
    )
    assert "still in your own settings" in repo.ctx("uninstall", "gemini").stdout
    assert scopes(repo) == {"gemini": ["user"]}
    repo.ctx("uninstall", "gemini")
    assert (scopes(repo), (repo.home / ".gemini").exists()) == ({}, False)


@pytest.mark.parametrize(
    "command",
    [
        f"{BIN}/ctx-hook claude-code 2>/dev/null || true",
        "C:/Tools/ctx-hook.EXE claude-code",
        '& "C:/A B/ctx-hook.exe" claude-code',
    ],
)
def test_the_hooks_of_0_1_0_are_replaced(repo, command):
    write_as_0_1_0(repo, command)
    repo.ctx("install", "claude-code")
    assert repo.read(".claude/settings.json").count("ctx-hook") == len(EVENTS)
    assert hook_checks(repo) == [("ok", "Claude Code has the hooks and the MCP server.")]


@pytest.mark.parametrize("is_committed", [False, True])
def test_the_hooks_of_0_1_0_move_to_a_personal_scope_unless_they_were_committed(repo, is_committed):
    write_as_0_1_0(repo)
    assert [status for status, _ in hook_checks(repo)] == ["note"]
    if is_committed:
        repo.commit()
    repo.ctx("install", "claude-code", "--scope", "local")
    assert (repo.git("status", "--short"), scopes(repo)["claude-code"]) == (
        "",
        ["local", "project"][: 1 + is_committed],
    )


def test_a_plugin_that_was_changed_or_is_not_ours_is_kept(repo):
    repo.ctx("install", "pi")
    changed = repo.read(".pi/extensions/ctx-ls.js") + "// mine\n"
    repo.write(".pi/extensions/ctx-ls.js", changed)
    repo.write(".cline/plugins/ctx-ls.js", "// mine\n")
    assert "was changed there" in repo.ctx("install", "pi").stderr
    assert "stays in .pi/extensions/ctx-ls.js" in repo.ctx("uninstall", "pi").stderr
    assert "not a file that ctx-ls wrote" in repo.ctx("install", "cline").stderr
    assert (repo.read(".pi/extensions/ctx-ls.js"), repo.read(".cline/plugins/ctx-ls.js")) == (changed, "// mine\n")


def test_only_an_empty_file_gives_way_to_a_folder(repo):
    repo.write(".codex", "").chmod(0o444)
    repo.write(".cursor", "notes")
    repo.ctx("install", "codex")
    assert ".cursor is a file" in repo.ctx("install", "cursor", status=2).stderr
    assert (scopes(repo), repo.read(".cursor")) == ({"codex": ["project"]}, "notes")


def test_agents_lists_what_is_here_and_init_offers_the_rest(repo):
    Session(repo).ask("Add a cart").write("cart.py", "items = []\n")
    (repo.home / ".qwen").mkdir()
    repo.ctx("install", "qwen-code")
    offered = repo.ctx("init").stdout
    assert ("ctx install claude-code" in offered, "qwen" in offered) == (True, False)
    listed = {each.pop("name"): each for each in repo.json("agents")["agents"]}
    assert {name: (each["logs"], each["installed"]) for name, each in listed.items() if each["on_this_machine"]} == {
        "claude-code": (1, False),
        "qwen-code": (0, True),
    }
    assert [listed[name]["supports"] for name in ("aider", "opencode")] == [["logs"], ["logs", "hooks", "mcp", "lsp"]]
    assert [line.split()[:3] for line in repo.ctx("agents").stdout.splitlines()[1:3]] == [
        ["claude-code", "1", "no"],
        ["qwen-code", "0", "project"],
    ]


async def test_the_files_that_an_agent_opens_are_not_called_the_persons(shop, start_editor):
    agent = await start_editor(shop, options={"agent": True})
    agent.open("src/cart.py", "total = oops\n")
    assert "F821" in await agent.codes("src/cart.py")
    assert agent.messages == []
    assert "open in their editor" not in Agent(shop).prompt("Carry on")
    assert Agent(shop).edit("src/cart.py", "len(items)", "len(items) + 0") == ""
