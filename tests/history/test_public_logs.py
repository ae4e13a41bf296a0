"""Public logs of many agents and versions, moved to a scratch repository."""

import json
import re

import pytest

from tests.sandbox import Repo

PROJECT = re.compile(r"/(?:Users|home)/[\w.-]+(?:/[\w.-]+)*?/(?:cli|git-ai|project|testing-[\w-]+)(?=[/\"\\ ])")
IMPOSTOR = re.compile(
    r"<(?:command-|local-command|bash-|ide_|system-|task-|environment_|user_query)|\[Request interrupted|^Caveat:|"
    r"^This session is being continued|^Base directory for this skill|^Implement the following plan"
)
WINDOW = ".config/Code/User/workspaceStorage/1"
# For each file, in order of name: the number of prompts, and of files changed. Model-labelled.
EXPECTED = {
    "claude-code": "1 0, 1 1, 3 0, 1 2, 1 1, 7 1, 2 1, 2 1, 2 1, 5 2, 5 1, 3 1, 1 2, 2 2, 2 1",
    "codex": "1 0, 1 0",
    "gemini": "1 1, 1 1, 1 2",
    "aider": "12 4",
    "cursor": "1 1",
    "copilot": "1 1, 1 0, 1 0, 2 1, 3 1, 3 1, 1 1",
}


def place(repo, source):
    agent, text = source.parent.name, source.read_text()
    cwd = re.search(r'"cwd": ?"([^"]+)"', text)
    text = text.replace(cwd[1], str(repo.root)) if cwd else PROJECT.sub(str(repo.root), text)
    repo.write(repo.home / WINDOW / "workspace.json", json.dumps({"folder": repo.root.as_uri()}))
    repo.write(repo.home / ".gemini/tmp/shop/.project_root", str(repo.root))
    copilot = "GitHub.copilot-chat/transcripts" if "event" in source.name else "chatSessions"
    folder = {
        "claude-code": ".claude/projects/shop",
        "codex": ".codex/sessions/2026/02/11",
        "gemini": ".gemini/tmp/shop/chats",
        "cursor": f".cursor/projects/{re.sub(r'[^A-Za-z0-9]', '-', str(repo.root))[1:]}/agent-transcripts",
        "copilot": ".copilot/session-state/1" if "_cli_" in source.name else f"{WINDOW}/{copilot}",
    }
    repo.write(".aider.chat.history.md" if agent == "aider" else repo.home / folder[agent] / source.name, text)


@pytest.mark.parametrize("agent", EXPECTED)
def test_every_file_is_read_and_only_typed_text_is_a_prompt(samples, scratch, agent):
    found = []
    for source in sorted((samples / "public-transcripts" / agent).iterdir()):
        repo = Repo(scratch / source.name / "shop", scratch / source.name / "home")
        place(repo, source)
        said = repo.init().stderr
        intents = repo.json("log", "-n", "999")["intents"]
        assert "Skipped" not in said or source.name == "edge_cases.jsonl"
        assert [intent["prompt"] for intent in intents if IMPOSTOR.search(intent["prompt"])] == []
        files = {path for intent in intents for path in intent["files"]}
        found.append(f"{len(intents)} {len(files)}")
    assert ", ".join(found) == EXPECTED[agent]
