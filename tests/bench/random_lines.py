"""Prints the hovers of random lines of a repository, for someone to judge whether each explains its line.

    python -m tests.bench.random_lines CLONE SEED [--lines N] [--logs]

The clone is copied first. With --logs, the conversations on its branch `entire/checkpoints/v1` are imported.
Lines are drawn evenly from all the tracked source code, tests included. Those without a word are passed over.
"""

import argparse
import asyncio
import random
import re
import tempfile
from pathlib import Path

from lsprotocol import types as lsp

from tests.bench.public_logs import unpack_logs
from tests.editor import Editor, until
from tests.sandbox import Repo

SOURCE = re.compile(r"\.(?:py|go|ts|tsx|js|jsx|java|rs)$")


def draw(repo, seed, number):
    paths = [path for path in repo.git("ls-files", "-z").split("\0") if SOURCE.search(path)]
    texts = {path: (repo.root / path).read_text(errors="replace").split("\n") for path in paths}
    lines = [(path, at) for path in paths for at, text in enumerate(texts[path], 1) if re.search(r"\w{2}", text)]
    return [(path, line, texts[path]) for path, line in random.Random(seed).sample(lines, number)]


async def print_hovers(repo, drawn):
    editor = Editor(repo)
    await editor.start(capabilities=lsp.ClientCapabilities())
    for path, line, text in drawn:
        # This walks the file's history, so that the server finds it in the cache.
        repo.ctx("why", path)
        editor.open(path)

        async def is_final(path=path, line=line):
            return "still being read" not in await editor.hover(path, line)

        await editor.hover(path, line)
        await asyncio.sleep(1)
        await until(is_final)
        print(f"\n## {path}:{line}")
        for number in range(max(1, line - 4), min(len(text), line + 2) + 1):
            print(">" if number == line else " ", text[number - 1][:140])
        print(f"\n{await editor.hover(path, line) or '(no hover)'}", flush=True)
        editor.close(path)
    await editor.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("seed", type=int)
    parser.add_argument("--lines", type=int, default=20)
    parser.add_argument("--logs", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        Repo(folder, Path(folder, "home"), git=False).git("clone", "--shared", args.clone.resolve(), "repo")
        repo = Repo(Path(folder, "repo").resolve(), Path(folder, "home"))
        if args.logs:
            unpack_logs(args.clone, repo)
            repo.init()
        asyncio.run(print_hovers(repo, draw(repo, args.seed, args.lines)))


if __name__ == "__main__":
    main()
