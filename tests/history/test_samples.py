"""Logs that the real clients wrote, with the true prompt of every line; and public logs of many versions."""

import hashlib
import json
import re
import sqlite3
from contextlib import closing

import pytest

from tests.sandbox import Repo

LINE_BY_LINE = ["claude-code", "codex", "codex-old", "gemini", "aider", "copilot-cli", "qwen-code", "pi", "kimi-code"]
DATABASES = ["opencode", "opencode-2", "kilo-cli", "crush"]
AGENTS = [*LINE_BY_LINE, *DATABASES, "cline", "continue-cli", "mistral-vibe"]


def moved(data, old, new):
    def spellings(path):
        return [path, re.sub(r"[^A-Za-z0-9]", "-", path), hashlib.sha256(path.encode()).hexdigest()]

    pairs = dict(zip(spellings(old), spellings(str(new)), strict=True))
    return re.sub("|".join(map(re.escape, pairs)), lambda found: pairs[found[0]], data)


def unpack(folder, scratch, home):
    """The sample's project, its truth, and the text of each log by where it belongs."""
    truth = json.loads((folder / "truth.json").read_text())
    Repo(scratch, home, git=False).git("clone", "-q", folder / "project.bundle", "shop")
    repo = Repo(scratch / "shop", home)
    repo.git("checkout", "-q", truth["head"])
    logs = {home / path.relative_to(folder / "home"): path for path in (folder / "home").rglob("*") if path.is_file()}
    logs |= {repo.root / f".{path.name}": path for path in folder.glob("aider.*")}
    logs |= {repo.root / path.relative_to(folder / "project"): path for path in folder.glob("project/*/*")}
    return (
        repo,
        truth,
        {place: moved(path.read_text(), truth["project_dir"], repo.root) for place, path in logs.items()},
    )


def put(repo, place, text):
    """A database comes as the SQL that makes it."""
    if place.suffix != ".sql":
        return repo.write(place, text)
    with closing(sqlite3.connect(repo.write(place.with_suffix(""), ""))) as db:
        db.executescript(f"PRAGMA synchronous = OFF; {text}")
    return place.with_suffix("")


def assert_true_prompts(repo, truth):
    why = {path: repo.why(path) for path in {line["file"] for line in truth["lines"]}}
    lines = [line | {"got": why[line["file"]][line["line"]]} for line in truth["lines"] if line["text"].strip()]
    for line in lines:
        other = line.get("also_accept")
        line["accepted"] = [line["prompt"], truth["prompts"][other]["text"] if isinstance(other, int) else other]
    assert [line for line in lines if line["got"] and line["got"] not in line["accepted"]] == []
    assert [line for line in lines if line["prompt"] and not line["got"]] == []


@pytest.mark.parametrize("agent", AGENTS)
def test_every_line_gets_its_true_prompt(samples, scratch, home, agent):
    repo, truth, logs = unpack(samples / "agents" / agent, scratch, home)
    for place, text in logs.items():
        put(repo, place, text)
    assert "Skipped" not in repo.init().stderr
    assert_true_prompts(repo, truth)
    assert sorted(repo.prompts()) == sorted(prompt["text"] for prompt in truth["prompts"])
    requests = {intent["prompt"]: intent["request"] for intent in repo.json("log", "-n", "99")["intents"]}
    asks = [prompt["text"] for prompt in truth["prompts"]]
    follow_ups = {prompt["text"]: asks[prompt["follows_up"]] for prompt in truth["prompts"] if "follows_up" in prompt}
    assert follow_ups.items() <= requests.items()
    assert b"NEVER_WRITTEN" not in repo.stored_bytes()


@pytest.mark.parametrize("agent", LINE_BY_LINE)
def test_logs_that_grow_in_pieces_give_the_same_answer(samples, scratch, home, agent, open_project):
    repo, truth, logs = unpack(samples / "agents" / agent, scratch, home)
    repo.init()
    importer = open_project(repo).importer
    growing = [place for place in logs if place.suffix in (".jsonl", ".md")]
    for place in logs.keys() - growing:
        repo.write(place, logs[place])
    # A subagent's log grows only after the turn that started it.
    for place in sorted(growing, key=lambda place: (len(place.parts), place.name)):
        for end in [*range(0, len(logs[place]), 97 if agent == "aider" else max(1499, len(logs[place]) // 20)), None]:
            with repo.write(place, b"" if end == 0 else place.read_bytes()).open("ab") as file:
                file.write(logs[place].encode()[file.tell() : end])
            importer.capture(importer.unread_logs(), live=True)
    assert_true_prompts(repo, truth)
    assert sorted(repo.prompts()) == sorted(prompt["text"] for prompt in truth["prompts"])
