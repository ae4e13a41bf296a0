"""Installs the optional git hook that names a commit's intents in trailers. An existing hook is kept."""

import os
import re
from pathlib import Path

from ctx_ls.base.errors import CtxError
from ctx_ls.git import Git
from ctx_ls.store.files import replace_file, writing

# At `prepare-commit-msg`, a trailer would keep an empty message from aborting the commit.
_HOOK = "commit-msg"
_PROGRAM_KEY = "ctx.program"
# The program's path is in this clone's git configuration, so the block is inert for teammates and once ctx is gone.
_BLOCK = (
    "# ctx-ls: adds Context-Intent trailers. `ctx uninstall git-hooks` removes these two lines.\n"
    f'{{ ctx_ls=$(git config --get {_PROGRAM_KEY}) && [ -x "$ctx_ls" ] && "$ctx_ls" trailers "$1"; }} || :\n'
).encode()
_NEW_HOOK = b"#!/bin/sh\n# Created by ctx-ls.\n"
_CHAINED = f"{_HOOK}.before-ctx"
_CHAIN = f'exec "$(dirname "$0")/{_CHAINED}" "$@"\n'.encode()
_SHELL = re.compile(rb"#![^\n]*\b(?:ba|da|z|k)?sh\b[^\n]*\n")


class TrailerHook:
    def __init__(self, git: Git) -> None:
        if git.dirs is None:
            raise CtxError(f"{git.root} is not a git repository; run `git init` first.")
        self._git = git
        self._own_folders = (git.dirs.top, git.dirs.common)
        folder = git.hooks_folder()
        # husky writes its `_` folder anew at each install; the hooks that it calls lie above.
        self._is_husky = folder.name == "_" and (folder / "h").exists()
        self.path = (folder.parent if self._is_husky else folder) / _HOOK

    def install(self, program: Path) -> bool:
        """Returns False if it was already installed."""
        path = self.path
        if not any(path.is_relative_to(folder) for folder in self._own_folders):
            raise CtxError(
                f"core.hooksPath puts your hooks in {path.parent}, which other repositories share; "
                f'add `ctx trailers "$1"` to its {_HOOK} hook yourself.'
            )
        self._git.set_local_config(_PROGRAM_KEY, program.as_posix())
        with writing(path):
            script = path.read_bytes() if path.exists() else _NEW_HOOK
            if _BLOCK in script.replace(b"\r\n", b"\n"):
                return False
            if path.exists() and not (self._is_husky or os.access(path, os.X_OK)):
                raise CtxError(
                    f"{path} is switched off, and our lines would not run in it; remove it, or `chmod +x` it."
                )
            shebang = _SHELL.match(script)
            if path.is_symlink() or not (shebang or self._is_husky):
                if os.path.lexists(path.with_name(_CHAINED)):
                    raise CtxError(f"{path.with_name(_CHAINED)} is left from an earlier install; remove it first.")
                path.rename(path.with_name(_CHAINED))
                script = _NEW_HOOK + _CHAIN
            path.parent.mkdir(exist_ok=True)
            # Our lines go first, because the rest may end in `exit` or `exec`.
            at = opening.end() if (opening := _SHELL.match(script)) else 0
            self._write(script[:at] + _BLOCK + script[at:])
        return True

    def uninstall(self) -> bool:
        """Returns False if there was nothing to remove."""
        self._git.set_local_config(_PROGRAM_KEY, None)
        path = self.path
        with writing(path):
            script = path.read_bytes() if path.is_file() else b""
            rest = script.replace(_BLOCK, b"").replace(_BLOCK.replace(b"\n", b"\r\n"), b"")
            if rest == script:
                return False
            if rest == _NEW_HOOK + _CHAIN:
                path.with_name(_CHAINED).replace(path)
            elif rest == _NEW_HOOK:
                path.unlink()
            else:
                self._write(rest)
        return True

    def _write(self, script: bytes) -> None:
        mode = self.path.stat().st_mode & 0o777 if self.path.exists() else 0o755
        replace_file(self.path, script)
        self.path.chmod(mode)
