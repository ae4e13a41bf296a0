"""Proposes constraints that the code suggests. None is enforced until someone accepts it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ctx_ls.base.text import count
from ctx_ls.git import Git
from ctx_ls.knowledge.bootstrap.inferred_decisions import Choice
from ctx_ls.knowledge.scan.kinds import LANGUAGE_NAMES, SAYS_GENERATED, suffix_of
from ctx_ls.knowledge.scan.profile import Profile
from ctx_ls.knowledge.scan.technologies import technologies_for

Suggestion = tuple[str, dict[str, Any]]
"""A constraint's kind, and its entry for `constraints.yaml`."""

_IMPORT = r"""^\s*(import|from|use|using|require)\b.*[ "'(/]{0}([ "'.:;/]|$)|require\(.{0}[/"']"""
_PERSONAL_DATA = re.compile(r"(?m)(?:#|//|\*).*\b(GDPR|HIPAA|CCPA|DSGVO|RGPD)\b")
_MIGRATION = re.compile(
    r"^((?:.*/)?(?:[Mm]igrations?(?:/versions)?|alembic/versions|db/migrate)/)(?:V?\d|[0-9a-f]{12}_)"
)
_LOG_CALL = re.compile(r"\b(?:log|logger|logging)\.(?:debug|info|warning)\(")
_LOGGING_FILES = 5
_MAX_SCOPE = 8


def suggestions(git: Git, profile: Profile, texts: Mapping[str, str], chosen: Sequence[Choice]) -> list[Suggestion]:
    return [*_regulatory(profile, texts), *_not_to_edit(profile), *_logging(texts), *_dropped(git, chosen)]


def _proposal(id: str, rule: str, scope: Sequence[str], evidence: str, **more: object) -> dict[str, Any]:
    return {"id": id, "status": "proposed", "evidence": [evidence], "scope": list(scope), "rule": rule, **more}


def _scope(paths: Sequence[str]) -> list[str]:
    if len(paths) <= _MAX_SCOPE:
        return list(paths)
    folders = sorted({f"{path.rpartition('/')[0]}/" for path in paths})
    return folders if len(folders) <= _MAX_SCOPE and "/" not in folders else ["*"]


def _regulatory(profile: Profile, texts: Mapping[str, str]) -> Iterator[Suggestion]:
    listed = [name for each in profile.packages for name in (*each.dependencies, *each.development)]
    providers = "|".join(technologies_for(listed, "payments"))
    imported = re.compile(
        rf"(?im)^\s*(?:import|from|use|using|require)\b.*?({providers})|\b({providers})::|require\(.({providers})"
    )
    if providers and (users := {path: found for path, text in texts.items() if (found := imported.search(text))}):
        path, found = next(iter(users.items()))
        rule = "Never store or log card data; leave it to the payment provider."
        evidence = f"{path} uses {found[found.lastindex or 0]}"
        yield "regulatory", _proposal("PCI-DSS", rule, _scope(list(users)), evidence)
    if mentions := {path: found for path, text in texts.items() if (found := _PERSONAL_DATA.search(text))}:
        path, found = next(iter(mentions.items()))
        where = f"{path}:{len(texts[path][: found.end()].splitlines())}"
        rule = f"This code answers to {found[1]}: review any change to what personal data is kept, logged or shared."
        yield "regulatory", _proposal(found[1], rule, _scope(list(mentions)), f"a comment at {where} names {found[1]}")


def _not_to_edit(profile: Profile) -> Iterator[Suggestion]:
    code = [each.path for each in profile.files if each.kind == "generated" and suffix_of(each.path) in LANGUAGE_NAMES]
    own = [path for path in code if not re.search(r"(?i)vendor|third|migrat|example|test", path)]
    generated = [path for path in own[:500] if SAYS_GENERATED.search(profile.scan.text(path)[:600])]
    if 0 < len(generated) <= 3 * _MAX_SCOPE:
        rule = "These files are generated: change their source and generate them again."
        yield "technical", _proposal("GENERATED", rule, generated, f"the header of {generated[0]} says so")
    migrations = [found for each in profile.files if each.kind != "test" and (found := _MIGRATION.match(each.path))]
    if len(migrations) > 1:
        rule = "Do not edit a migration that may have run; add a new one."
        evidence = f"{count(len(migrations), 'migration file')}, such as {migrations[0].string}"
        folders = sorted({each[1] for each in migrations})[:_MAX_SCOPE]
        yield "technical", _proposal("MIGRATIONS", rule, folders, evidence)


def _logging(texts: Mapping[str, str]) -> Iterator[Suggestion]:
    python = {path: text for path, text in texts.items() if path.endswith(".py")}
    logging = [path for path, text in python.items() if _LOG_CALL.search(text)]
    tops = sorted({f"{path.partition('/')[0]}/" for path in logging if "/" in path})
    prints = (re.search(r"(?m)^\s*print\(", text) for path, text in python.items() if path.startswith(tuple(tops)))
    if len(logging) >= _LOGGING_FILES and tops and not any(prints):
        forbid = [{"pattern": "print($$$ARGS)", "language": "python"}]
        evidence = f"{count(len(logging), 'file')} there log, and none prints"
        yield "technical", _proposal("NO-PRINT", "Use the logger, not print.", tops, evidence, forbid=forbid)


def _dropped(git: Git, chosen: Sequence[Choice]) -> Iterator[Suggestion]:
    """Forbids each replaced library that the code once imported and no longer does."""
    for each in (each for each in chosen if re.fullmatch(r"[a-z][\w-]{2,}", each.dropped)):
        patterns, code = [_IMPORT.format(each.dropped)], ("*.py", "*.js", "*.ts", "*.tsx", "*.rs", "*.rb")
        was_imported = []
        with git.unless_partial():
            was_imported = git.grep(patterns, revision=f"{each.commit}^", globs=code)
        if was_imported and not git.grep(patterns, revision="HEAD", globs=code):
            id, evidence = f"NO-{each.dropped.upper()}", f"commit {each.commit[:10]} replaced it"
            yield "technical", _proposal(id, each.draft.decision, ["*"], evidence, forbid=[{"import": each.dropped}])
