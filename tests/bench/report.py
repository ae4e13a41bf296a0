"""Times `ctx report` on a real history, beside other releases.

    python -m tests.bench.report CLONE [--beside CTX]... [--keep FOLDER] [--rounds N]

CLONE is a clone of entireio/cli that has the branch `entire/checkpoints/v1`. Each CTX is the `ctx` program of another
release. Every program gets a clone of its own, and imports the logs itself. Processor time includes git's.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from statistics import median

from tests.bench.public_logs import unpack_logs
from tests.bench.real_history import CHECKOUT
from tests.bench.speed.timing import MEASURE
from tests.sandbox import BIN, Repo


def prepared(clone, folder, ctx):
    if (folder / "repo").exists():
        return Repo(folder / "repo", folder / "home")
    Repo(folder, folder / "home", git=False).git("clone", "--branch=main", clone, "repo")
    repo = Repo(folder / "repo", folder / "home")
    unpack_logs(clone, repo, CHECKOUT)
    repo.run(ctx, "init", "--import-history", "--yes")
    return repo


def measure(label, repo, ctx, *options):
    page = repo.home / "report.html"
    output = repo.run(sys.executable, "-c", MEASURE, ctx, "report", "--json", "--output", page, *options).stdout
    totals, figures = output.strip().rsplit("\n", 1)
    totals, (seconds, processor, peak) = json.loads(totals), map(float, figures.split())
    print(
        f"{label}: {seconds:.1f} s, {processor:.1f} s of processor time, {peak / 1024:.0f} MB; "
        f"{totals['files']} files and {totals['prompts']} prompts in {page.stat().st_size / 1e6:.1f} MB",
        flush=True,
    )
    return label, (seconds, processor)


def one_round(repos, programs):
    """The programs take turns, so that a machine's changes of speed reach them all."""
    for repo, ctx in zip(repos[1:], programs[1:], strict=True):
        yield measure(str(ctx), repo, ctx)
    for name, options in (("quick", ["--quick"]), ("full", [])):
        for cache in ("report-owners-*", "origins-*"):
            for file in (repos[0].root / ".context/.ctxd").glob(cache):
                file.unlink()
        for run in ("first", "again"):
            yield measure(f"{name}, {run}", repos[0], programs[0], *options)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--beside", type=Path, action="append", default=[])
    parser.add_argument("--keep", type=Path, help="build the repositories here, or use those that are here")
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, programs = (args.keep or Path(scratch)).resolve(), [BIN / "ctx", *map(Path.absolute, args.beside)]
        repos = [prepared(args.clone.resolve(), folder / str(number), ctx) for number, ctx in enumerate(programs)]
        rounds = [dict(one_round(repos, programs)) for _ in range(args.rounds)]
    first = next(iter(rounds[0]))
    print(f"\nMedians, and each round's time over that of {first}:")
    for label in rounds[0]:
        seconds, processor = map(median, zip(*(each[label] for each in rounds), strict=True))
        ratios = [each[label][0] / each[first][0] for each in rounds]
        spread = f"{median(ratios):.3f} ({min(ratios):.3f} to {max(ratios):.3f})"
        print(f"{label}: {seconds:.1f} s, {processor:.1f} s of processor time, {spread}")


if __name__ == "__main__":
    main()
