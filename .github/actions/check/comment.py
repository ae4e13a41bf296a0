"""Keeps one comment on the pull request up to date. A failure here is a warning, and the gate's result stands."""

import json
import os
import posixpath
import re
from collections.abc import Iterator
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import workflow

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import digest

_API = os.environ["GITHUB_API_URL"].rstrip("/")
_HEADERS = {
    "Accept": "application/vnd.github+json",
    "Content-Type": "application/json",
    "User-Agent": "ctx-ls",
    "X-GitHub-Api-Version": "2022-11-28",
}
_MAX_CHARACTERS = 65_536
_TIMEOUT_SECONDS = 30
_FORBIDDEN = 403


def call(url: str, method: str = "GET", body: str | None = None) -> tuple[Any, str | None]:
    """Returns the answer, and the address of its next page."""
    if not url.startswith(f"{_API}/"):
        raise CtxError("the next page of comments is on another server")
    request = Request(url, None if body is None else json.dumps({"body": body}).encode(), _HEADERS, method=method)
    # A redirect could lead to another server, so the token does not follow it.
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['TOKEN']}")
    with urlopen(request, timeout=_TIMEOUT_SECONDS) as answer:
        following = re.search(r'<([^>]+)>; *rel="next"', answer.headers.get("Link", ""))
        return json.load(answer), following[1] if following else None


def own_login() -> str:
    """Only a person's token can ask who it is. A workflow's or an app's is refused."""
    try:
        return str(call(f"{_API}/user")[0]["login"])
    except HTTPError as error:
        if error.code >= 500:
            raise
        return os.environ["AUTHOR"]


def comments(first_page: str) -> Iterator[Any]:
    url: str | None = first_page
    while url:
        page, url = call(url)
        yield from page


def keep_comment(number: int, report: str) -> None:
    # Each project of a repository has a comment of its own.
    folder = posixpath.normpath(os.environ["FOLDER"])
    marker = "<!-- ctx-ls -->" if folder == "." else f"<!-- ctx-ls {digest(folder)} -->"
    body = f"{marker}\n{report}"
    if len(body) > _MAX_CHARACTERS:
        body = body[:_MAX_CHARACTERS].rpartition("\n")[0]
    issues, login = f"{_API}/repos/{os.environ['GITHUB_REPOSITORY']}/issues", own_login().lower()
    for comment in comments(f"{issues}/{number}/comments?per_page=100"):
        # Anyone can write the marker, and a deleted account leaves no user.
        if (comment.get("body") or "").startswith(marker) and (comment["user"] or {}).get("login", "").lower() == login:
            if comment["body"] != body:
                call(f"{issues}/comments/{comment['id']}", "PATCH", body)
            return
    call(f"{issues}/{number}/comments", "POST", body)


def main() -> None:
    try:
        if (request := workflow.event().get("pull_request")) and workflow.is_on("COMMENT"):
            keep_comment(int(request["number"]), workflow.REPORT.read_text(encoding="utf-8"))
    except (CtxError, OSError, HTTPException, ValueError, LookupError, TypeError, AttributeError) as error:
        cause = str(error).rstrip(".")
        if isinstance(error, HTTPError) and error.code == _FORBIDDEN:
            cause += "; a fork's token is read-only, and any other needs `pull-requests: write`"
        workflow.annotate("warning", f"The comment was not written ({cause}). The job's summary has the same report.")


if __name__ == "__main__":
    main()
