"""Finds the commit from which the event's change starts, and fetches the history that the checkout lacks."""

import base64
import os
import re
import subprocess
from contextlib import suppress
from functools import cache
from typing import Any

import workflow

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import decode, one_line
from ctx_ls.findings.checkers.own_files import OWN_FILES


def git(*arguments: str, env: dict[str, str] | None = None) -> str:
    whole_env = os.environ | {"GIT_TERMINAL_PROMPT": "0"} | (env or {})
    done = subprocess.run(["git", *arguments], capture_output=True, env=whole_env)
    if done.returncode:
        reason = one_line(decode(done.stderr), 300).rstrip(".")
        raise CtxError(f"`git {arguments[0]}` failed ({reason}); run actions/checkout first, with `contents: read`.")
    return decode(done.stdout).strip()


@cache
def credentials() -> dict[str, str]:
    """Gives git the token, without storing it, unless the checkout kept one. GitHub refuses a request with two."""
    server = f"{os.environ['GITHUB_SERVER_URL']}/"
    with suppress(CtxError):
        if git("config", "--get-urlmatch", "http.extraheader", server).lower().startswith("authorization:"):
            return {}
    secret = base64.b64encode(f"x-access-token:{os.environ['TOKEN']}".encode()).decode()
    number = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    return {
        "GIT_CONFIG_COUNT": str(number + 1),
        f"GIT_CONFIG_KEY_{number}": f"http.{server}.extraheader",
        f"GIT_CONFIG_VALUE_{number}": f"Authorization: basic {secret}",
    }


def fetched(base: str, *more: str) -> str:
    """Returns the commit of `base`. A review reads why lines were written, so all of the history is fetched."""
    is_shallow = git("rev-parse", "--is-shallow-repository") == "true"
    if not is_shallow and re.fullmatch("[0-9a-f]{40,64}", base):
        with suppress(CtxError):
            return git("rev-parse", "--verify", f"{base}^{{commit}}", env=credentials())
    options = ["--quiet", "--no-tags", "--no-recurse-submodules", *["--unshallow"] * is_shallow]
    git("fetch", *options, "--", "origin", base, *more, env=credentials())
    return git("rev-parse", "--verify", "FETCH_HEAD^{commit}")


def start_of_change(event: Any) -> str | None:
    """Returns None if there is nothing to compare with, as for a repository's first push."""
    head, given = git("rev-parse", "HEAD"), os.environ["BASE"].removeprefix("origin/")
    # An earlier step may have made a commit, which the server would not know.
    known = [head] if head == os.environ["GITHUB_SHA"] else []
    if request := event.get("pull_request"):
        return _start_of_request(request, head, given, known)
    if base := given or event.get("merge_group", {}).get("base_sha"):
        return fetched(base, *known)
    default = event.get("repository", {}).get("default_branch")
    if default and os.environ["GITHUB_REF"] != f"refs/heads/{default}":
        return fetched(f"refs/heads/{default}", *known)
    return fetched(event["before"], *known) if event.get("before", "").strip("0") else None


def _start_of_request(request: Any, head: str, given: str, known: list[str]) -> str:
    # The commit's own text names its parents, even where a shallow clone hides them.
    parents = re.findall(r"(?m)^parent (\w+)$", git("cat-file", "commit", head).partition("\n\n")[0])
    tip = request["head"]["sha"]
    # The event's base can be older than the one into which GitHub merged, and the commits between are not the change's.
    is_trial_merge = parents[1:] == [tip]
    base = fetched(given or (parents[0] if is_trial_merge else request["base"]["sha"]), *known, tip)
    if not (is_trial_merge or git("rev-list", "--max-count=1", tip, "--not", head) == ""):
        raise CtxError("The checkout does not hold this pull request's commits; run the action on `pull_request`.")
    return base


def download_contents(base: str) -> None:
    """A partial clone fetches contents as it needs them, but the step that checks has no token."""
    with suppress(CtxError):  # The check itself says what it lacks.
        git("config", "--get", "remote.origin.promisor")
        git("diff", "--shortstat", f"{base}...HEAD", env=credentials())
        for path in git("ls-files", "--", *OWN_FILES).split():
            git("cat-file", "blob", f":./{path}", env=credentials())


if __name__ == "__main__":
    workflow.FAILURE.unlink(missing_ok=True)
    try:
        if start := start_of_change(workflow.event()):
            download_contents(start)
            workflow.append("GITHUB_OUTPUT", f"base={start}")
    except CtxError as error:
        workflow.FAILURE.write_text(str(error), encoding="utf-8")
