"""Infers decisions from commits that chose a technology which the main code still uses."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ctx_ls.base.text import count
from ctx_ls.git import Git
from ctx_ls.knowledge.add_decision import Draft
from ctx_ls.knowledge.decisions import Decision
from ctx_ls.knowledge.scan.imported import import_line
from ctx_ls.knowledge.scan.kinds import LANGUAGE_NAMES, suffix_of
from ctx_ls.knowledge.scan.manifests import is_manifest
from ctx_ls.knowledge.scan.profile import TOOL_PURPOSES, Profile
from ctx_ls.knowledge.scan.technologies import technology

_NAME = r"[`'\"]?(@?[\w./+#-]*[\w+#])[`'\"]?"
_SHAPES = (
    (rf"\breplace[sd]? (?:the |use of )?{_NAME}(?: [\w/-]+){{0,2}}? (?:with|by) (?:the )?{_NAME}", 1, 2),
    (rf"\b(?:use[sd]?|using) (?:the )?{_NAME}(?: \w+){{0,3}}? instead of {_NAME}", 2, 1),
    (rf"\b(?:migrat|switch|mov|port|convert)\w*(?: \S+){{0,3}}? from {_NAME} to {_NAME}", 1, 2),
    (rf"\b(?:migrat|switch|mov)\w* to {_NAME} from {_NAME}", 2, 1),
    (rf"\b(?:migrat|switch|port|convert|rewr[io]te)\w*(?: \S+){{0,3}}? (?:to|in) (?:using |use )?(){_NAME}", 1, 2),
    (rf"^(?:adopt|introduce|use|move to) (){_NAME}(?:$| for | as | to )", 1, 2),
)
_GREP_WORDS = "replace|instead of|migrat|switch|convert|rewr[io]te|adopt|introduce|move to|port(ed)? .*to|^use |: use "
_LABEL = re.compile(r"^(?:[^\w\[]+|\[[^\]]*\] ?|[\w/-]+(?:\([^)]*\))?!?: )+|\s*\(#\d+\)|\.$")
_NO_DECISION = re.compile(
    r"(?i)^(?:revert|bump|fix|docs?\b)|partial|experiment|temporar|\b(?:examples?|wip|try|poc|demo|mocks?|for now)\b"
)
_OTHER_LISTS = re.compile(r"requirements|pre-commit-config|[.-]lock")
_MAX_CHOICES, _MAX_COMMITS = 5, 1500
_MANY_FILES = 15


class Choice(NamedTuple):
    draft: Draft
    commit: str
    dropped: str


class _Used(NamedTuple):
    name: str
    package: str
    evidence: str
    """The file that shows a language or a tool in use. For a library, only an import shows that."""


def choices(git: Git, profile: Profile, texts: Mapping[str, str], known: Sequence[Decision]) -> list[Choice]:
    """Returns the few choices that touched the most files, oldest first."""
    in_use = _in_use(profile)
    written = {word for each in known for word in re.findall(r"[\w.+#-]+", each.title.lower())}
    options = ("--no-merges", "-i", "-E", f"--grep={_GREP_WORDS}", f"--max-count={_MAX_COMMITS}")
    found: dict[str, tuple[int, Choice]] = {}
    for entry in git.log(*options, paths=["."]):
        sha, date, subject = entry.commit.sha, entry.authored_on, entry.commit.subject
        title = _LABEL.sub("", subject)
        dropped, chosen = _dropped_and_chosen(title.lower())
        if not (entry.parents and chosen) or _NO_DECISION.search(subject):
            continue
        if chosen not in in_use or dropped in in_use or chosen in written:
            continue
        changed = (each.path for change in git.log_with_changes(commits=[sha]) for each in change.changes)
        files = [path for path in changed if profile.is_main(path)]
        rewritten = sum(LANGUAGE_NAMES.get(suffix_of(path)) == in_use[chosen].name for path in files)
        is_rewrite = rewritten >= _MANY_FILES
        if not (is_rewrite or _only_in(git, sha, f"{sha}^", files, chosen)):
            continue
        if not (use := in_use[chosen].evidence or _first_import(in_use[chosen].package, texts)):
            continue
        name = in_use[chosen].name
        dropped = dropped if dropped and (is_rewrite or _only_in(git, f"{sha}^", sha, files, dropped)) else ""
        reason = re.sub(r"(?m)^(?:[\w-]+-by:|\* |Change-Id:|-{3,}).*", "", entry.body).strip().split("\n\n")[0]
        draft = Draft(
            profile.shareable(title[0].upper() + title[1:], 100),
            context=f"Commit {sha[:10]} of {date} changed {count(len(files), 'file')} of the main code. "
            + (f'Its message says: "{profile.shareable(reason, 500)}"' if len(reason) > 30 else "It gives no reason."),
            decision=f"Use {name}{f' instead of {profile.shareable(dropped, 60)}' if dropped else ''}.",
            triggers=[word for word in (chosen, dropped) if len(word) > 2],
            date=date,
            evidence=[f"commit {sha[:10]}", use],
        )
        if len(files) >= found.get(name, (0,))[0]:
            found[name] = (len(files), Choice(draft, sha, dropped))
    largest = sorted(found.values(), key=lambda pair: (not pair[1].dropped, -pair[0]))[:_MAX_CHOICES]
    return sorted((choice for _, choice in largest), key=lambda choice: choice.draft.date or "")


def _dropped_and_chosen(title: str) -> tuple[str, str]:
    """Either name is empty if the title does not give it."""
    for shape, dropped, chosen in _SHAPES:
        if found := re.search(shape, title):
            return found[dropped], found[chosen]
    return "", ""


def _in_use(profile: Profile) -> dict[str, _Used]:
    """Maps each lower-case spelling of a technology in use to what it names."""
    examples = {LANGUAGE_NAMES.get(suffix_of(each.path)): each.path for each in profile.sources}
    names = {name.lower(): _Used(name, name, examples.get(name, "")) for name in profile.languages}
    for each in profile.stack_packages:
        names.setdefault(each.manager, _Used(each.manager, each.manager, each.path))
        for dependency in {**each.dependencies, **each.development}:
            usual, purpose = technology(dependency)
            short = re.sub(r"/v\d+$", "", dependency).rpartition("/")[2]
            is_tool = purpose in TOOL_PURPOSES
            # Among development dependencies, only well-known tools are worth a record.
            if usual or dependency in profile.dependencies:
                used = _Used(usual if usual and purpose != "framework" else dependency, dependency, each.path * is_tool)
                for spelling in (dependency, dependency if dependency.startswith("@") else short, usual or dependency):
                    names.setdefault(spelling.lower(), used)
    return names


def _first_import(library: str, texts: Mapping[str, str]) -> str:
    return next((f"{path}:{line}" for path, text in texts.items() if (line := import_line(library, text))), "")


def _only_in(git: Git, commit: str, other: str, files: list[str], name: str) -> bool:
    """Returns whether a manifest or lock file names the technology at `commit` but not at `other`."""
    word = re.compile(rf"(?i)(?<![\w-]){re.escape(name)}(?![\w-])")

    def holds(path: str, revision: str) -> bool:
        text = git.show(path, revision)
        return text is not None and bool(word.search(path if "lock" in path else text) or f"{name}-lock" in path)

    listing = [path for path in files if is_manifest(path) or _OTHER_LISTS.search(path)][:20]
    return any(holds(path, commit) and not holds(path, other) for path in listing)
