"""`ctx report` writes the HTML report, and says what it holds."""

import gc
import os
import tempfile
import webbrowser
from argparse import Namespace
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import count
from ctx_ls.cli.arguments import argument, command, flag, paths
from ctx_ls.cli.locations import open_history, relative_paths
from ctx_ls.cli.terminal import lasting_progress, print_json, say, warn
from ctx_ls.queries import owners
from ctx_ls.store.files import PRIVATE, replace_file, writing
from ctx_ls.worker.child_pool import ChildPool

if TYPE_CHECKING:
    from ctx_ls.report.contents import Contents


@command(
    paths("only these files or folders"),
    argument("--output", "-o", metavar="FILE", help="where to write it"),
    flag("--shared-only", "hold only what is committed: prompts, decisions and code"),
    flag("--quick", "only files that have a prompt, with each line's last commit"),
    flag("--open", "open it in your browser"),
    examples=("--open", "src --output why.html"),
)
def report(args: Namespace) -> None:
    output = _output_path(args.output) if args.output else None
    project = open_history()
    gc.set_threshold(1_000_000)  # Nearly all that a report makes lives until its end.
    targets = relative_paths(project, args.paths)
    with closing(ChildPool(project)) as pool:
        if project.layout.writable and len(project.index.edited_paths()) >= owners.MANY_FILES:
            pool.start_ahead()
        # These take a while to import, and a child process has work that it can do meanwhile.
        from ctx_ls.report.contents import gather
        from ctx_ls.report.page import render

        contents = gather(project, pool, targets, lasting_progress, shared_only=args.shared_only, quick=args.quick)
    page = render(contents)
    if output:
        replace_file(output, page)
    else:
        output = _temporary_file()
        replace_file(output, page, mode=PRIVATE)
    totals = _totals(contents)
    project.consent.audit("export", format="report", files=totals["files"])
    if args.json:
        print_json({"path": str(output), **totals})
    else:
        say(("Wrote ", "green"), str(output), wrap=False)
        _describe(totals)
    if args.open and not webbrowser.open(output.as_uri()):
        warn(f"No browser could be started; open {output} yourself.")


def _output_path(given: str) -> Path:
    """Validates --output before the report is built, which may take a minute."""
    path = Path(os.path.realpath(os.path.expanduser(given)))
    if path.exists() and not path.is_file():
        raise CtxError(f"{given} is not a regular file; give --output a name such as report.html.")
    with suppress(OSError), path.open("rb") as file:
        start = file.read(15).lower()
        if start and start != b"<!doctype html>" and path.suffix.lower() not in (".html", ".htm"):
            raise CtxError(f"{given} exists and is not a web page; give --output a name such as report.html.")
    if not path.parent.is_dir():
        raise CtxError(f"The folder {path.parent} does not exist; create it, or give another --output.")
    return path


def _temporary_file() -> Path:
    # The page stays out of the store, because `ctx redact` promises to remove all text from there.
    with writing(Path(tempfile.gettempdir())):
        handle, name = tempfile.mkstemp(prefix="ctx-report-", suffix=".html")
    os.close(handle)
    return Path(name)


def _totals(contents: "Contents") -> dict[str, int]:
    sharing = Counter(intent["sharing"] for intent in contents.intents)
    return {
        "files": len(contents.sources),
        "prompts": len(contents.intents),
        "decisions": len(contents.decisions),
        "commits": len(contents.commits),
        "withheld": contents.about["withheld"],
        "unreached_files": contents.about["unreached"],
        "local_only": sharing["local_only"],
        "uncommitted": sharing["uncommitted"],
        "uncommitted_decisions": sum(each["uncommitted"] for each in contents.decisions),
        "sensitive_files": contents.about["sensitive"],
        "secrets": contents.about["secrets"],
    }


def _describe(totals: dict[str, int]) -> None:
    say(
        f"It holds {count(totals['prompts'], 'prompt')}, {count(totals['commits'], 'commit')}, "
        f"{count(totals['decisions'], 'decision')} and the source of {count(totals['files'], 'file')}. "
        f"Left out: {count(totals['sensitive_files'], 'sensitive file')} and {count(totals['secrets'], 'secret')}."
    )
    nouns = {
        "local_only": "local-only prompt",
        "uncommitted": "uncommitted prompt",
        "uncommitted_decisions": "uncommitted decision",
    }
    if unshared := [count(totals[kind], noun) for kind, noun in nouns.items() if totals[kind]]:
        warn(f"The page holds {' and '.join(unshared)}, which your team has not seen; --shared-only leaves them out.")
    if totals["withheld"]:
        say(f"Withheld: {count(totals['withheld'], 'prompt')} that the repository does not share.")
    if totals["unreached_files"]:
        unreached = count(totals["unreached_files"], "file")
        warn(f"The page only names {unreached} for which it had no time or room; give a folder to see those.")
    if not (totals["prompts"] or totals["withheld"]):
        say("To capture prompts, run ", ("ctx init --import-history", "cyan"), ", and commit .context/ to share them.")
