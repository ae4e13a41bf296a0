"""Builds links to commits, pull requests and issues from a remote's URL. No credential in that URL is ever kept."""

import re
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit


class Hosting(NamedTuple):
    """A repository's web site. The last three fields are what follows its address, with `{}` for the id."""

    address: str
    repository: str
    commit: str
    pull_request: str
    issue: str | None

    def commit_url(self, sha: str) -> str:
        return self.address + self.commit.format(sha)

    def pull_request_url(self, number: int) -> str:
        return self.address + self.pull_request.format(number)

    def issue_url(self, issue: int | str) -> str | None:
        if not (self.issue and isinstance(issue, int)):
            return None
        # Azure DevOps keeps work items with the project, above its repositories.
        return self.address.partition("/_git/")[0] + self.issue.format(issue)

    def pull_request_label(self, number: int) -> str:
        return f"{'!' if 'merge_requests' in self.pull_request or '/_git/' in self.address else '#'}{number}"


def hosting_of(url: str) -> Hosting | None:
    """Returns None for a host that is not recognised, because a wrong link is worse than none."""
    if (parts := _split(url)) is None:
        return None
    site, host, path = parts
    if host.endswith(("dev.azure.com", ".visualstudio.com")):
        if ssh := re.fullmatch(r"v3/([^/]+)/([^/]+)/([^/]+)", path):
            site, path = "https://dev.azure.com", "{}/{}/_git/{}".format(*ssh.groups())
        return Hosting(f"{site}/{path}", path, "/commit/{}", "/pullrequest/{}", "/_workitems/edit/{}")
    # People name an SSH alias after its host, as in `github.com-work`. These hosts also have a second name for SSH.
    if public := re.fullmatch(
        r"(?:(?:alt)?ssh\.|www\.)?(github|gitlab|bitbucket)(?:\.com|\.org)?(?:[-_][\w-]+)?", host
    ):
        host = "bitbucket.org" if public[1] == "bitbucket" else f"{public[1]}.com"
        site = f"https://{host}"
    if host == "bitbucket.org":
        return Hosting(f"{site}/{path}", path, "/commits/{}", "/pull-requests/{}", "/issues/{}")
    if "bitbucket" in host and (server := re.fullmatch(r"(?:(.*/)?scm/)?([^/]+)/([^/]+)", path)):
        address = f"{site}/{server[1] or ''}projects/{server[2].upper()}/repos/{server[3]}"
        return Hosting(address, path, "/commits/{}", "/pull-requests/{}", None)
    if "gitlab" in host:
        return Hosting(f"{site}/{path}", path, "/-/commit/{}", "/-/merge_requests/{}", "/-/issues/{}")
    if "github" in host or host.endswith(".ghe.com"):
        return Hosting(f"{site}/{path}", path, "/commit/{}", "/pull/{}", "/issues/{}")
    return None


def _split(url: str) -> tuple[str, str, str] | None:
    """Returns the web site's origin, its host and the repository's path. A password may hold `@`, `/` or `#`."""
    scheme, _, rest = url.rpartition("://")
    rest = rest.rpartition("@")[2]
    with suppress(ValueError):
        parts = urlsplit(f"//{rest if scheme else rest.replace(':', '/', 1)}")
        host, path = parts.hostname or "", quote(unquote(parts.path).strip("/").removesuffix(".git"))
        if path and re.fullmatch(r"[a-z0-9._-]+", host) and (scheme or ":" in rest):
            is_web = scheme in ("http", "https")
            port = f":{parts.port}" if is_web and parts.port else ""
            return f"{scheme if is_web else 'https'}://{host}{port}", host, path
    return None
