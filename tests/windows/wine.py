"""A scratch Windows with a repository in `C:\\work\\My Shop`, made from what `install.sh` has prepared."""

import json
import shutil
import subprocess
from pathlib import Path, PureWindowsPath

import ctx_ls
from tests.claude import Session
from tests.sandbox import Repo
from tests.windows.git_relay import GitRelay

ROOT = PureWindowsPath(r"C:\work\My Shop")
# This gives a program Windows' own pipes, as an agent does.
_THROUGH_PIPES = """
import subprocess, sys
done = subprocess.run(sys.argv[1:], input=sys.stdin.buffer.read(), stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
sys.stdout.buffer.write(done.stdout)
sys.exit(done.returncode)
"""


class Wine:
    def __init__(self, installed, repo):
        """`repo` lends its home and environment."""
        self.python, prefix = installed / "python", repo.home / "wine"
        self.drive = prefix / "drive_c"
        self.repo = Repo(self.drive.joinpath(*ROOT.parts[1:]), repo.home)
        # A new prefix takes long to make, so this one shares all but the registry and the user's folders.
        for name in (".update-timestamp", "system.reg", "user.reg", "userdef.reg"):
            shutil.copy(installed / "prefix" / name, prefix)
        shutil.copytree(installed / "prefix/dosdevices", prefix / "dosdevices", symlinks=True)
        shutil.copytree(installed / "prefix/drive_c/users", self.drive / "users", symlinks=True)
        (self.drive / "windows").symlink_to(installed / "prefix/drive_c/windows")
        (self.profile,) = (each for each in (self.drive / "users").iterdir() if each.name != "Public")
        # The source may have changed since the wheel was installed.
        package = self.python / "Lib/site-packages/ctx_ls"
        shutil.copytree(Path(ctx_ls.__file__).parent, package, dirs_exist_ok=True)
        self._git = GitRelay(self.drive, self.python, self.repo.env)
        folders = ["C:/git", *(f"Z:{self.python / each}" for each in (".", "Scripts", "Library/bin"))]
        self.env = repo.env | {
            "WINEPREFIX": str(prefix),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
            "WINEPATH": ";".join(folders).replace("/", "\\"),
        }
        # Wine's own services would otherwise start with each command, and hold its pipes open.
        for command in (["wineserver", "--persistent"], ["wine", "cmd", "/c", "exit"]):
            quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
            subprocess.run(command, env=self.env, cwd=self.drive, check=True, **quiet)

    def close(self):
        """Ends every process of this prefix, and no other."""
        for option in ("--kill", "--wait"):
            subprocess.run(["wineserver", option], env=self.env)
        self._git.shutdown()
        self._git.server_close()

    def program(self, name):
        return str(PureWindowsPath("Z:/", self.python, "python.exe" if name == "python" else f"Scripts/{name}.exe"))

    def run(self, name, *arguments, stdin="", status=0, env=None):
        """Returns the output and errors, which must be UTF-8, once no process holds their pipe."""
        done = subprocess.run(
            ["wine", self.program("python"), "-S", "-I", "-c", _THROUGH_PIPES, self.program(name), *arguments],
            cwd=self.repo.root,
            env=self.env | (env or {}),
            input=stdin.encode(),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert done.returncode == status, done.stdout.decode(errors="replace")
        return done.stdout.decode()

    def on_windows(self, value):
        """Respells the paths in a log's record or a hook's event."""
        if isinstance(value, dict):
            return {key: self.on_windows(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.on_windows(each) for each in value]
        if isinstance(value, str) and value.startswith(str(self.drive)):
            return str(PureWindowsPath("C:/", Path(value).relative_to(self.drive)))
        return value


class WindowsSession(Session):
    def __init__(self, wine):
        super().__init__(wine.repo)
        self._wine, self.log = wine, wine.profile / f".claude/projects/C--work-My-Shop/{self.id}.jsonl"
        self.log.parent.mkdir(parents=True, exist_ok=True)

    def append(self, text):
        super().append(json.dumps(self._wine.on_windows(json.loads(text)), separators=(",", ":")) + "\n")
