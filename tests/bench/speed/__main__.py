"""Every speed figure, each beside its peer in the same run.

    python -m tests.bench.speed --peers FOLDER [--aider PYTHON] [--only NAME...] [--keep FOLDER]

FOLDER holds pylsp (with python-lsp-ruff), jedi-language-server and agent-trace, from an environment of their own;
efm-langserver is looked for on PATH. It needs Linux.
"""

import argparse
import compileall
import os
import tempfile
from pathlib import Path

import ctx_ls
from tests.bench.speed import commands, editing, packs, scale, storing, terminal
from tests.bench.speed.world import World
from tests.sandbox import clean_environment

ROWS = {
    "diagnostics": editing.diagnostics,
    "hover": editing.hover,
    "import": editing.hover_during_import,
    "footprint": editing.footprint,
    "agents": commands.hook_and_blame,
    "terminal": terminal.hooks_alone,
    "crowd": terminal.crowd,
    "search": storing.search,
    "writers": storing.writers,
    "packs": packs.packs,
    "cold": scale.cold_hooks,
    "build": scale.build,
    "mkdir": scale.mkdir,
}

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--peers", type=Path, required=True)
parser.add_argument("--aider", type=Path, help="a Python that has aider-chat")
parser.add_argument("--before", type=Path, help="a checkout of an earlier commit, to measure beside this one")
parser.add_argument("--only", nargs="+", choices=ROWS, default=list(ROWS))
parser.add_argument("--keep", type=Path, help="build the repositories here, or use those that are here")
parser.add_argument("--intents", type=int, nargs="+", default=[10_000, 100_000], help="a fifth as many files")
args = parser.parse_args()
compileall.compile_dir(Path(ctx_ls.__file__).parent, quiet=1)
with tempfile.TemporaryDirectory() as scratch:
    os.environ.clear()
    os.environ.update(clean_environment(Path(scratch, "home")))
    worlds = [World((args.keep or Path(scratch)).resolve() / str(size), size) for size in args.intents]
    for name in args.only:
        print(f"\n{ROWS[name].__doc__}")
        ROWS[name](worlds, args)
