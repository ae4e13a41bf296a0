"""Scratch homes and repositories. The product reads agents' logs, so it never runs with a real home."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from tests import forks

FORKS = not os.environ.get("CTX_NO_FORKS")
BIN = Path(sys.executable).parent
GIT = shutil.which("git")


def clean_environment(home):
    tools = [BIN, Path(GIT).parent, "/usr/bin", "/bin"]
    (home / "tmp").mkdir(parents=True, exist_ok=True)
    return {
        "HOME": str(home),
        "TMPDIR": str(home / "tmp"),
        "PATH": os.pathsep.join(map(str, tools)),
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "GIT_CONFIG_NOSYSTEM": "1",
        "CTX_DEBUG": "1",
        "CTX_START_WORKER": "off",
    }


def without_root_powers():
    """A prefix for a command that must obey file permissions, which root does not."""
    return (
        ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-dac_override,-dac_read_search"]
        if os.geteuid() == 0
        else []
    )


def is_running(process):
    """A killed one stays a zombie until someone waits for it."""
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return False
    return "Z" not in os.popen(f"ps -o stat= -p {process}").read()


class Repo:
    def __init__(self, root, home, *, git=True):
        self.root, self.home = Path(root), Path(home)
        self.env = clean_environment(self.home)
        self.root.mkdir(parents=True, exist_ok=True)
        config = self.home / ".gitconfig"
        if not config.exists():
            config.write_text("[user]\nname = dev\nemail = dev@example.invalid\n[init]\ndefaultBranch = main\n")
        if git and not (self.root / ".git").exists():
            self.git("init", "-q")

    def run(self, *command, cwd=".", env=None, status=0, stdin="", forked=False, prelude=""):
        command, cwd, env = list(map(str, command)), self.root / cwd, self.env | (env or {})
        # Benchmarks time whole processes, and these variables count only while Python starts.
        is_usual = env.get("LANG") == "C.UTF-8" and not any(name.startswith(("PYTHON", "LC_")) for name in env)
        if prelude or (forked and is_usual and FORKS and "PYTEST_CURRENT_TEST" in os.environ):
            result = forks.run(command, cwd, {name: str(value) for name, value in env.items()}, stdin, prelude)
        else:
            options = {"capture_output": True, "text": True, "errors": "replace"}
            result = subprocess.run(command, cwd=cwd, env=env, input=stdin, **options)
        assert status is None or result.returncode == status, (
            f"{command}: {result.returncode}\n{result.stdout}{result.stderr}"
        )
        return result

    def git(self, *args, **options):
        return self.run("git", *args, **options).stdout.strip()

    def ctx(self, *args, **options):
        return self.run(BIN / "ctx", *args, forked=True, **options)

    def json(self, *args, **options):
        return json.loads(self.ctx(*args, "--json", **options).stdout)

    def init(self, *options):
        return self.ctx("init", "--import-history", "--yes", *options)

    def write(self, path, text):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def commit(self, message="Work", *, at=None):
        self.git("add", "-A")
        date = f"@{int(at or time.time())} +0000"
        self.git(
            "commit", "-q", "--allow-empty", "-m", message, env={"GIT_COMMITTER_DATE": date, "GIT_AUTHOR_DATE": date}
        )
        return self.git("rev-parse", "HEAD")

    def clone(self, root, home=None):
        self.git("clone", "-q", self.root, root)
        return Repo(root, home or self.home)

    def why(self, path, field="prompt"):
        """That field of each line's intent, or None, by line number."""
        answer = self.json("blame", path)
        lines = dict.fromkeys(range(1, len(self.read(path).splitlines()) + 1))
        for span in answer["files"][0]["ranges"]:
            if span["intent"]:
                lines |= dict.fromkeys(range(span["start"], span["end"] + 1), answer["intents"][span["intent"]][field])
        return lines

    def prompts(self, *options):
        """Oldest first."""
        return [intent["prompt"] for intent in self.json("log", "--limit", "100000", *options)["intents"]][::-1]

    def found(self, *args, fields=("file", "line", "code"), status=None, **options):
        """Some fields of each finding that a command lists."""
        return [tuple(map(each.get, fields)) for each in self.json(*args, status=status, **options)["findings"]]

    def report(self, name):
        """One of the JSON files that agents read; None until it exists."""
        path = self.root / ".context" / (name if name == "live.json" else f"findings/{name}")
        return json.loads(path.read_bytes()) if path.exists() else None

    def shared_files(self):
        return sorted((self.root / ".context/intents").glob("*.jsonl"))

    def stored_bytes(self):
        """Everything that ctx-ls wrote, wherever it lies."""
        folders = (self.root / ".context", self.root / ".git/ctx", self.home / "tmp")
        folders += tuple((self.home / ".local").glob("*/ctx*"))
        return b"\n".join(path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file())
