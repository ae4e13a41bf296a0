"""`ctx redact`, `archive` and `rebuild-index` maintain the store, and `ctx audit` shows its audit log."""

import os
from argparse import Namespace
from pathlib import Path

from ctx_ls.base.clock import parse_moment
from ctx_ls.base.text import count, one_line, read_text
from ctx_ls.cli.arguments import argument, command, limit, yes
from ctx_ls.cli.locations import open_history, open_project, require_store
from ctx_ls.cli.terminal import print_json, progress, say
from ctx_ls.store.audit import AuditLog
from ctx_ls.store.cold import ColdStorage

_ALERT = "bold yellow"


@command(
    argument("ids", nargs="+", metavar="ID", help="an id from `ctx log`, or its first characters"),
    yes(),
    examples=("3f9a2c1e",),
)
def redact(args: Namespace) -> None:
    project = open_history()
    intents = sorted({project.index.resolve(prefix) for prefix in args.ids})
    earlier_turns = {project.index.record(id).get("request_from", "") for id in intents} - {*intents}
    quoted = sorted(project.index.intents(earlier_turns))
    drafts = [each.path for each in project.decisions.all() if _names_any(project.root / each.path, intents)]
    with progress("Redacting"):
        replaced, traces = project.retention.redact(intents)
    if args.json:
        files = [os.path.relpath(path, project.root).replace(os.sep, "/") for path in replaced]
        in_history = bool(traces.commits) or traces.in_transcripts or not traces.is_known
        held = {"in_git_history": in_history, "commits": traces.commits, "staged": traces.staged}
        print_json({"redacted": intents, "replaced_files": files, "still_quoted": quoted, "decisions": drafts, **held})
        return
    where = f"the journal, the index and {count(len(replaced), 'shared file')}"
    say(("Redacted ", "green"), f"{', '.join(id[:8] for id in intents)} from {where}. It will not be imported again.")
    for id in quoted:
        say(("Its request is still stored", _ALERT), f" as an earlier turn; `ctx redact {id[:8]}` removes that too.")
    for path in drafts:
        say(("A decision record was drafted from it", _ALERT), f"; edit {path} yourself.", wrap=False)
    if traces.in_transcripts:
        say(("Entire's or SpecStory's transcripts still hold the text", _ALERT), "; ctx-ls does not change them.")
    if traces.commits:
        commits = one_line(", ".join(sha[:7] for sha in traces.commits), 100)
        say(("Git history still holds the text", _ALERT), f", in {commits}.")
        say(
            "Commit .context/ to hide it for everyone. If it is a secret, replace that secret: clones keep old commits."
        )
    elif traces.staged:
        say(("The text is still staged", _ALERT), ". Run `git add .context` before you commit.")
    elif not traces.is_known:
        say(("Git history may still hold the text", _ALERT), "; it could not be searched in this clone.")
    elif project.git.dirs and not traces.in_transcripts:
        say("It is in no commit of this clone.")
    say(("The agent's own log is not changed.", "dim"))


def _names_any(record: Path, intents: list[str]) -> bool:
    text = read_text(record, record.name) if record.is_file() else ""
    return any(id[:8] in text for id in intents)


@command(
    argument("--older-than", metavar="WHEN", help="an age or a date (default: retention.hot_storage, 90d)"),
    argument("--cold-folder", metavar="FOLDER", help="keep yearly archives here, outside the repository"),
    yes(),
    examples=("--older-than 90d", "--cold-folder /mnt/cold"),
)
def archive(args: Namespace) -> None:
    older_than = None if args.older_than is None else parse_moment(args.older_than)
    project = require_store(open_history())
    if args.cold_folder:
        ColdStorage(project.layout).choose(Path(os.path.realpath(os.path.expanduser(args.cold_folder))))
    with progress("Archiving"):
        project.publisher.publish(thorough=False)
        expired = project.retention.expire(project.configuration.team.retention)
        done = project.retention.archive(project.configuration.team.retention, older_than)
    if args.json:
        files = [file.relative_to(project.root) if file.is_relative_to(project.root) else file for file in done.files]
        print_json(vars(done) | {"files": [file.as_posix() for file in files], "expired": expired})
        return
    if expired:
        say(f"Deleted {count(expired, 'intent')} past the retention.")
    if not done.files:
        say("Nothing is old enough to archive.")
        return
    sizes = f"{done.bytes_before:,} bytes in the repository became {done.bytes_after:,}"
    say(("Archived ", "green"), f"{count(done.records, 'record')} in {count(len(done.files), 'file')}: {sizes}.")
    say("They still answer `ctx blame` and `ctx search`. Commit .context/ to share the change.")


@command()
def rebuild_index(args: Namespace) -> None:
    project = open_project()
    with progress("Rebuilding the index"):
        project.index.rebuild()
    totals = project.index.totals()
    if args.json:
        print_json(totals)
    else:
        say(("Indexed ", "green"), f"{count(totals['intents'], 'intent')} from {count(totals['sources'], 'file')}.")


@command(limit(50, "entries"), examples=("", "--limit 1000 --json"))
def audit(args: Namespace) -> None:
    entries = AuditLog(open_project().layout).entries()[::-1][: args.limit]
    if args.json:
        print_json({"entries": entries})
        return
    if not entries:
        say("The audit log is empty. `ctx init --enterprise` turns it on.")
    for entry in entries:
        when, user, action, _ = (entry.pop(key, "") for key in ("timestamp", "user", "action", "v"))
        details = one_line(", ".join(f"{key}: {value}" for key, value in entry.items()), 200)
        say((f"{when} {user} ", "dim"), (f"{action} ", "bold"), details, wrap=False)
