"""Reads a commit's message: its body without trailers and templates, its pull request, and its issues."""

import re

from ctx_ls.base import lazy

_MAX_READ = 20_000
_MAX_ISSUES = 10
_PULL_REQUEST = lazy.regex(
    r"\AMerge pull request #(\d+)"  # GitHub's merge, and Bitbucket Server's
    r"|\AMerged in \S+ \(pull request #(\d+)\)"  # Bitbucket
    r"|\A(?:Merged PR|Pull request #) ?(\d+):"  # Azure DevOps, and Bitbucket Server's squash
    r"|\A(?:Auto merge|Rollup merge) of #(\d+)"
    r"|\A[^\n]*\((?:[#!]|GH-)(\d+)\)\.?[ \t]*$"  # A squash
    r"|^See merge request \S*!(\d+)"  # GitLab
    r"|^(?:PR-URL|Pull Request resolved|Reviewed-on|Part-of): <?\S+/(?:pulls?|merge_requests)/(\d+)",
    re.M,
)
_ISSUE = lazy.regex(
    r"(?<![\w&/])(?:#|(?i:gh)-)(\d{1,7})\b(?<!#0)|(?<![\w/])([\w.-]+/[\w.-]+#\d{1,7})\b|"
    r"https?://[^\s/]+/([\w./-]+?)(?:/-)?/issues/(\d{1,7})\b|"
    r"\b((?!(?:ADR|AES|ARM|CRC|GH|GPT|HTTP|ISO|MD|PEP|RFC|SHA|TLS|UTF|UCS)-)[A-Z][A-Z0-9]{1,9}-\d{1,7})\b(?![.-]\d)"
)
# Every reference holds this, which is far quicker to look for.
_NUMBER_MARK = lazy.regex(r"[#/-]\d")
# Git takes any closing `Word: text` for a trailer, which would drop "Note: ...". These keys are never an explanation.
_TRAILER = lazy.regex(
    r"^[ \t]*(?:[A-Za-z]+(?:-[A-Za-z]+)*-(?:by|id|to|on|of|url|checkpoint|session|intent|rev\w*)|"
    r"(?:Entire|Context)-[\w-]+|made-with|"
    r"git-svn-id|cc|link|reviewers?|differential revision|pull request resolved|related work items|approved-by): .*$|"
    r"^[ \t]*(?:(?:close|fixe|resolve)[sd]|fix|refs?|see|related to|part of|issue|bug|pr):?"
    r"(?: (?:\S*#\d+|\S+/issues/\d+|[A-Z]+-\d+),?)+\.?[ \t]*$|"
    r"^\(cherry picked from commit \w+\)$|^See merge request \S+$|^.{0,3}Generated with \[?[A-Z].{0,60}$|"
    r"^--HG--(?:\n\w+ : .*)*|^[-=]{3,}[ \t]*$|^# Conflicts:(?:\n#.*)*|^Conflicts:(?:\n\t.*)+",
    re.M | re.I,
)
_TEMPLATE = lazy.regex(
    r"<!--.*?(?:-->|\Z)|^[ \t]*[-*] \[[ xX]\][^\n]*|"
    r"^(?:#{1,6} |\*\*)[^\n]{0,30}?"
    r"(?:checklist|test plan|type of change|been tested|screenshots?|author should do)[^\n]*"
    r"(?:\n(?!#{1,6} |\*\*)[^\n]*)*",
    re.M | re.I | re.S,
)
_EMPTY_HEADING = lazy.regex(r"^#{1,6} [^\n]*\s*(?=^#{1,6} |\Z)", re.M)
# These words count only near a title's start. "Fix the crash on a struct's type annotation" is no tidying.
_TIDYING = lazy.regex(
    r"\W*(?:style|refactor|chore|docs?|wip|fixup|squash|bump|release)\b|(?:\S+ ){0,3}\W*(?:lint\w*|flake8|pep-?8|ruff|"
    r"mypy|pyright|clippy|prettier|gofmt|rustfmt|pre-commit|(?:re|code |auto-?)format\w*|formatter|refactor\w*|"
    r"clean ?ups?|tidy|docstrings?|type (?:hint|annotation)s?|format(?:ting)?(?=\W*$| with| code| fixes)|black\W*$)\b",
    re.I,
)
_MERGE_SUBJECT = lazy.regex(r"Merge (?:pull request #|branch '|remote-tracking branch ')|Merged in ")


def body_of(message: str) -> str:
    """Returns what the author wrote below the subject."""
    body = message[:_MAX_READ].replace("\r\n", "\n").partition("\n\n")[2]
    body = _EMPTY_HEADING.sub("", _TRAILER.sub("", _TEMPLATE.sub("", body)))
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m)[ \t]+$", "", body)).strip()


def only_tidies(message: str) -> bool:
    """Tells whether the title speaks of linting, formatting or refactoring."""
    return bool(_TIDYING.match(message[:300].partition("\n")[0]))


def pull_request_in(message: str) -> int | None:
    found = _PULL_REQUEST.search(message[:_MAX_READ].replace("\r\n", "\n"))
    return int(found[found.lastindex or 0][:9]) if found else None


def title_of(message: str) -> str:
    """Returns a pull request's title. A merge's subject only names branches, so there it is the next paragraph."""
    subject = message.partition("\n")[0]
    return body_of(message).partition("\n")[0] if _MERGE_SUBJECT.match(subject) else subject


def issues_in(message: str, repository: str | None) -> list[int | str]:
    """Returns this repository's issues as numbers, and others as they are written: `other/repo#7` or `PROJ-12`."""
    text, found = _TEMPLATE.sub("", message[:_MAX_READ]), list[int | str]()
    for number, elsewhere, linked_repository, linked, key in _ISSUE.findall(text) if _NUMBER_MARK.search(text) else ():
        name = elsewhere or (linked and f"{linked_repository}#{linked}")
        own = name.removeprefix(f"{repository}#")
        found.append(key or (int(number or own) if number or own.isdecimal() else name))
    own_number = pull_request_in(message)
    return [each for each in dict.fromkeys(found) if each != own_number][:_MAX_ISSUES]
