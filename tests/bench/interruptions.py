"""How often real work raises an immediate finding, and whether planted faults all do.

    python -m tests.bench.interruptions CLONE... [--commits 200]

Each of a repository's last commits is replayed on its parent, in balanced mode: every file that it changed is opened
in the real server and saved. A save interrupts if the file then has an immediate finding. After every tenth commit, a
fault of each kind is saved into one of its files. Last, a file with 5,000 old findings is edited and hovered.
"""

import argparse
import asyncio
import json
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from lsprotocol import types as lsp

from tests.editor import Editor
from tests.history.test_privacy import made_up
from tests.sandbox import Repo

RULE = {"id": "NO-EVAL", "forbid": [{"pattern": "eval($$$ARGS)"}]}
FAULTS = {"F821": "print(planted_name)", "NO-EVAL": 'eval("1")', "secret": f'PLANTED = "ghp_{made_up(36)}"'}


async def immediate(editor, path):
    return [each for each in await editor.diagnostics(path) if each.data["tier"] == "immediate"]


async def start(repo):
    editor, published = Editor(repo), lsp.PublishDiagnosticsClientCapabilities(data_support=True)
    await editor.start(
        capabilities=lsp.ClientCapabilities(
            text_document=lsp.TextDocumentClientCapabilities(publish_diagnostics=published)
        )
    )
    return editor


def saved_texts(repo, commit):
    for path in repo.git("diff-tree", "-r", "-z", "--name-only", "--diff-filter=AM", f"{commit}^", commit).split("\0"):
        data = subprocess.run(["git", "show", f"{commit}:{path}"], cwd=repo.root, capture_output=True).stdout
        if path and b"\0" not in data and not (repo.root / path).is_symlink():
            yield path, data.decode(errors="replace")


async def replay(clone, scratch, size):
    repo = Repo(scratch, scratch / "home", git=False)
    repo.git("clone", "-q", clone, "work")
    repo = Repo(scratch / "work", repo.home)
    commits = repo.git("rev-list", "--no-merges", "--min-parents=1", f"-{size}", "HEAD").split()[::-1]
    repo.ctx("init")
    repo.write(".context/constraints.yaml", json.dumps({"constraints": [RULE]}))
    editor, counts = await start(repo), Counter()
    for number, commit in enumerate(commits):
        repo.git("checkout", "-qf", f"{commit}^")
        repo.git("clean", "-qfd", "-e", ".context")
        texts, loud = dict(saved_texts(repo, commit)), 0
        # Settings of tools come first, as they would for a person.
        for path in sorted(texts, key=lambda path: not path.endswith(".toml")):
            repo.write(path, texts[path])
            editor.publications.clear()
            editor.open(path, texts[path])
            editor.save(path, texts[path])
            found = await immediate(editor, path)
            loud += bool(found)
            for each in found[:3]:
                print(f"  {commit[:8]} {path}:{each.range.start.line + 1} {each.code} {each.message}")
        counts.update(commits=1, loud_commits=bool(loud), saves=len(texts), loud_saves=loud)
        sources = [path for path in texts if path.endswith((".py", ".ts"))]
        if sources and counts["rounds"] <= number // 10:
            counts["rounds"] += 1
            for code, line in FAULTS.items():
                if code != "F821" or sources[0].endswith(".py"):
                    editor.save(sources[0], f"{texts[sources[0]]}\n{line}\n")
                    caught = code in [each.code for each in await immediate(editor, sources[0])]
                    counts.update(planted=1, caught=caught)
                    print(*([] if caught else [f"  missed {code} in {sources[0]} at {commit[:8]}\n"]), end="")
        for path in texts:
            editor.close(path)
        await editor.hover("none", 1)
    await editor.stop()
    print(
        f"{Path(clone).name} at {commits[-1][:9]}: {counts['loud_saves']} of {counts['saves']} saves and "
        f"{counts['loud_commits']} of {counts['commits']} commits interrupted; "
        f"{counts['caught']} of {counts['planted']} planted faults did"
    )


async def crowded(scratch):
    """Seconds from an edit to its diagnostics, and for a hover sent just after it."""
    repo = Repo(scratch / "crowded", scratch / "home")
    texts = {
        f"{name}.py": "".join(f"print({value}{n})\n" for n in range(5000))
        for name, value in [("clean", 1), ("old", "a")]
    }
    for path, text in texts.items():
        repo.write(path, text)
    repo.commit()
    repo.ctx("init")
    editor = await start(repo)
    for path, text in texts.items():
        editor.open(path)
        await editor.diagnostics(path)
        await asyncio.sleep(3)
        hovers, checks = [], []
        for number in range(20):
            started = time.perf_counter()
            editor.change(path, f"{text}print(fresh_{number})\n")
            await editor.hover(path, 1)
            hovers.append(time.perf_counter() - started)
            assert f"fresh_{number}" in (await editor.diagnostics(path))[0].message
            checks.append(time.perf_counter() - started)
        check, hover = map(statistics.median, (checks, hovers))
        print(f"5,000 lines, {path}: diagnostics {check:.3f} s, hover {hover:.3f} s")
    await editor.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clones", nargs="*", type=lambda path: Path(path).resolve())
    parser.add_argument("--commits", type=int, default=200)
    args = parser.parse_args()
    for clone in args.clones:
        with tempfile.TemporaryDirectory() as folder:
            asyncio.run(replay(clone, Path(folder).resolve(), args.commits))
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(crowded(Path(folder).resolve()))
