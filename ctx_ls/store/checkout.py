"""Finds out when git keeps `.context/` off the disk, or out of commits."""

from ctx_ls.base.errors import CtxError
from ctx_ls.git import Git, GitError
from ctx_ls.store.layout import CONTEXT, INTENTS, PROJECT_FILE, Layout

LEFT_OUT = f"This sparse checkout leaves out {CONTEXT}/, so the team's intents and decisions are missing."


def check_out_store(git: Git) -> None:
    """Adds the team's store to a sparse checkout, so that it is not mistaken for a missing one and made anew."""
    if not git.is_left_out(PROJECT_FILE):
        return
    git.allow_fetching(trusted=False)
    try:
        git.add_to_sparse_checkout(CONTEXT)
    except GitError as error:
        raise CtxError(f"{LEFT_OUT} Run `git sparse-checkout add {git.prefix}{CONTEXT}` first. {error}") from error


def why_never_shared(layout: Layout, git: Git, *, shares_intents: bool) -> str | None:
    """Other tools keep their own files in a folder of this name, and tell git to ignore it."""
    wanted = [PROJECT_FILE, f"{INTENTS}/new.jsonl"][: 1 + shares_intents]
    if layout.git_dirs is None or (layout.root / CONTEXT).is_symlink():
        return None
    if rule := next(filter(None, map(git.rule_ignoring, wanted)), None):
        return (
            f"Git ignores the store, because of {rule}, so nothing reaches your team. Narrow that rule; if another "
            f"tool keeps it, add `!/{CONTEXT}/` to your .gitignore."
        )
    return None
