"""`ctx init` and `ctx import`."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from ctx_ls.cli.place import open_project
from ctx_ls.cli.terminal import can_ask, confirm, print_json, progress, say, warn
from ctx_ls.history.transcripts import READERS, agent_label
from ctx_ls.privacy import Policy
from ctx_ls.problems import CtxError
from ctx_ls.project import Project
from ctx_ls.settings import PrivacyMode, PrivacySettings
from ctx_ls.store.create import create_store
from ctx_ls.text import count

_SHARED = "are written to .context/intents/, and shared with everyone who can read the repository if you commit them."
_OTHERWISE = "To keep them to yourself, run `ctx init --privacy local_only`; to store no text, `--privacy minimal`."
_TERMS: dict[PrivacyMode, str] = {
    "full": f"Your prompts that change this repository, with any secrets left in, {_SHARED} {_OTHERWISE}",
    "redacted": f"Your prompts that change this repository, with secrets redacted, {_SHARED} {_OTHERWISE}",
    "minimal": f"No text of your prompts is stored. Their category, time and files {_SHARED}",
    "local_only": "Your prompts stay on this machine, with secrets redacted, where git cannot commit them.",
}


def init(args: Namespace) -> None:
    project = open_project()
    layout, before = project.layout, project.intake.consent()
    personal: PrivacyMode = args.privacy or (before.privacy if before else "redacted")
    team_mode: PrivacyMode = "full" if args.privacy == "full" else "redacted"
    team = project.configuration.team_privacy() if layout.initialised else PrivacySettings(mode=team_mode)
    mode = Policy(team, personal).mode
    if not (args.yes or can_ask()) and (args.import_history or args.privacy):
        raise CtxError("Storing your prompts needs your consent, and there is no terminal to ask in; add --yes.")
    if layout.git_dirs is None:
        warn(layout.without_git)
    if args.privacy and mode != args.privacy:
        warn(f"This repository's project.yaml asks for stricter privacy, so your mode is {mode}.")
    if args.json:
        print(_TERMS[mode], file=sys.stderr)
    else:
        say((f"Privacy: {mode}. ", "bold"), _TERMS[mode])
    past = ", past ones included" if args.import_history else ""
    agreed = args.yes or (can_ask() and confirm(f"Capture your prompts in {project.root}{past}?"))
    create_store(layout, team_mode)
    if agreed:
        project.intake.agree(history=args.import_history, privacy=args.privacy)
    capturing = bool(agreed or before)
    if not args.json:
        say(("Ready: ", "green"), f"{project.root / '.context'}", wrap=False)
    summary = _import(project, quiet=args.json) if agreed and args.import_history else {}
    _first_look(project)
    if args.json:
        print_json({"root": str(project.root), "privacy": mode, "capturing": capturing, **summary})
    elif not capturing:
        say("Your prompts are not being captured. To start, run ", ("ctx init --yes", "cyan"), ".")
    else:
        if not args.import_history:
            say("New prompts are captured from now on. For earlier ones, run ", ("ctx import", "cyan"), ".")
        say("Next: open a file in your editor, or run ", ("ctx blame FILE", "cyan"), ".")


def _first_look(project: Project) -> None:
    """Agents find the findings files from the start, true of the work in progress."""
    from ctx_ls.cli.findings import personal_mode

    with progress("Checking changed files") as report:
        project.findings.disk.check(project.tree.kept(project.git.status().changed), report)
    project.findings.board.post(personal_mode(project))


def import_logs(args: Namespace) -> None:
    project = open_project()
    before = project.intake.consent()
    if not project.layout.initialised and before is None:
        raise CtxError(f"{project.root} has no store yet; run `ctx init --import-history` instead.")
    mode = project.intake.policy().mode
    if before is None:
        warn(_TERMS[mode])
    former = [Path(os.path.realpath(os.path.expanduser(folder))) for folder in args.former]
    if taken := next(
        (folder for folder in former if (folder / ".git").exists() and folder not in project.git.worktrees()),
        None,
    ):
        raise CtxError(f"{taken} is still a repository of its own; --from is for a folder that was moved or deleted.")
    project.intake.agree(history=True, former_roots=former)
    summary = _import(project, quiet=args.json)
    if args.json:
        print_json(summary)


def _import(project: Project, *, quiet: bool) -> dict[str, object]:
    with progress("Reading agents' logs") as report:
        imported = project.intake.capture(project.intake.unread_logs(), report)
    with progress("Publishing"):
        published = project.intake.publish(thorough=True)
    if not quiet:
        if imported.prompts or imported.edits:
            agents = f" from {' and '.join(sorted(map(agent_label, imported.agents)))}" if imported.agents else ""
            edits = f"{count(imported.edits, 'edit')} to {count(len(imported.files), 'file')}"
            say(("Imported ", "green"), f"{count(imported.prompts, 'prompt')} and {edits}{agents}.")
        elif project.index.journal.path.exists():
            say("Nothing new in your agents' logs.")
        else:
            say(
                f"No log of {', '.join(reader.label for reader in READERS)} mentions this folder. ",
                "If it has moved, use ",
                ("ctx import --from OLD", "cyan"),
                ".",
            )
        if published:
            say(f"Wrote {count(len(published), 'file')} in .context/intents/, for you to review and commit.")
    return {"prompts": imported.prompts, "edits": imported.edits, "published": published}
