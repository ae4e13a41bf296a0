"""Proposes constraints that the code suggests. None is enforced until someone accepts it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ctx_ls.base.text import count
from ctx_ls.git import Git
from ctx_ls.knowledge.bootstrap.inferred_decisions import Choice
from ctx_ls.knowledge.scan.imported import import_line
from ctx_ls.knowledge.scan.kinds import LANGUAGE_NAMES, SAYS_GENERATED, suffix_of
from ctx_ls.knowledge.scan.profile import Profile
from ctx_ls.knowledge.scan.technologies import technologies_for

Suggestion = tuple[str, dict[str, Any]]
"""A constraint's kind, and its entry for `constraints.yaml`."""

_IMPORT = r"""^\s*(import|from|use|using|require)\b.*[ "'(/]{0}([ "'.:;/]|$)|require\(.{0}[/"']"""
_LAW = re.compile("GDPR|HIPAA|CCPA|DSGVO|RGPD")
_PERSONAL_DATA = re.compile(rf"(?m)(?:^[ \t]*(?:/?\*|#|//)|[ \t](?:#|//) ).{{0,200}}?\b({_LAW.pattern})\b.*")
# A comment that denies it, or names it as one example, does not say that the law applies.
_IN_PASSING = re.compile(r"(?i)\b(?:not?|non|e\.g|such as|like|example)\b")
# The number rules out upgrade guides and code rewriters, which are named after a version.
_MIGRATION = re.compile(
    r"^((?:.*/)?(?:[Mm]igrations?(?:/versions)?|alembic/versions|db/migrate)/(?:[a-z]+/)?)"
    r"(?:V[\d._]+__|\d+[_-][\d_-]*[^\W\d]|\d{8}|[0-9a-f]{12}_)"
)
_LOG_CALL = re.compile(r"\b(?:log|logger|logging)\.(?:debug|info|warning)\(")
_LOGGING_FILES = 5
_MAX_SCOPE = 8


def suggestions(git: Git, profile: Profile, texts: Mapping[str, str], chosen: Sequence[Choice]) -> list[Suggestion]:
    return [
        *_payments(profile, texts),
        *_personal_data(profile, texts),
        *_migrations(profile),
        *_generated(profile),
        *_logging(profile, texts),
        *_dropped(git, profile, chosen),
    ]


def _proposal(id: str, rule: str, scope: Sequence[str], evidence: str, **more: object) -> dict[str, Any]:
    return {"id": id, "status": "proposed", "evidence": [evidence], "scope": list(scope), "rule": rule, **more}


def _scope(paths: Sequence[str]) -> list[str]:
    if len(paths) <= _MAX_SCOPE:
        return list(paths)
    folders = sorted({f"{path.rpartition('/')[0]}/" for path in paths})
    return folders if len(folders) <= _MAX_SCOPE and "/" not in folders else ["*"]


def _payments(profile: Profile, texts: Mapping[str, str]) -> Iterator[Suggestion]:
    listed = [name for each in profile.packages for name in (*each.dependencies, *each.development)]
    users = {
        path: f"{path}:{line} imports {provider}"
        for provider in technologies_for(listed, "payments")
        for path, text in texts.items()
        if (line := import_line(provider, text))
    }
    if users:
        rule = "Never store or log card data; leave it to the payment provider."
        yield "regulatory", _proposal("PCI-DSS", rule, _scope(list(users)), next(iter(users.values())))


def _personal_data(profile: Profile, texts: Mapping[str, str]) -> Iterator[Suggestion]:
    comments = ((path, _PERSONAL_DATA.search(text)) for path, text in texts.items() if _LAW.search(text))
    mentions = {path: found for path, found in comments if found and not _IN_PASSING.search(found[0])}
    if mentions:
        path, found = next(iter(mentions.items()))
        law, where = found[1], f"{path}:{len(texts[path][: found.end(1)].splitlines())}"
        rule = f"This code answers to {law}: review any change to what personal data is kept, logged or shared."
        scope = _scope([path for path, each in mentions.items() if each[1] == law])
        evidence = f"{where} says: {profile.shareable(found[0].strip().strip('#/* '), 100)}"
        yield "regulatory", _proposal(law, rule, scope, evidence)


def _generated(profile: Profile) -> Iterator[Suggestion]:
    code = [each.path for each in profile.main_files if each.kind == "generated" and _is_code(each.path)]
    own = [path for path in code if profile.is_main(path) and not re.search(r"(?i)migrat|test|mock", path)]
    generated = [path for path in own[:500] if SAYS_GENERATED.search(profile.scan.text(path)[:600])]
    if 0 < len(generated) <= 3 * _MAX_SCOPE:
        rule = "These files are generated: change their source and generate them again."
        yield "technical", _proposal("GENERATED", rule, generated, f"the header of {generated[0]} says so")


def _migrations(profile: Profile) -> Iterator[Suggestion]:
    named = filter(None, (_MIGRATION.match(each.path) for each in profile.main_files))
    migrations = [each for each in named if _is_code(each.string) and profile.is_main(each.string)]
    if len(migrations) > 1:
        rule = "Do not edit a migration that may have run; add a new one."
        evidence = f"{count(len(migrations), 'migration file')}, such as {migrations[0].string}"
        folders = sorted({each[1] for each in migrations})[:_MAX_SCOPE]
        yield "technical", _proposal("MIGRATIONS", rule, folders, evidence)


def _is_code(path: str) -> bool:
    return suffix_of(path) in LANGUAGE_NAMES


def _logging(profile: Profile, texts: Mapping[str, str]) -> Iterator[Suggestion]:
    logging = [path for path, text in texts.items() if path.endswith(".py") and "/" in path and _LOG_CALL.search(text)]
    tops = sorted({f"{path.partition('/')[0]}/" for path in logging})
    # The rule would also bind the tests and scripts in those folders.
    bound = (path for path in profile.paths if path.endswith(".py") and path.startswith(tuple(tops)))
    prints = (re.search(r"(?<![\w.])print\(", profile.scan.text(path)) for path in bound)
    if len(logging) >= _LOGGING_FILES and not any(prints):
        forbid = [{"pattern": "print($$$ARGS)", "language": "python"}]
        evidence = f"{count(len(logging), 'file')} there log, such as {logging[0]}, and none prints"
        yield "technical", _proposal("NO-PRINT", "Use the logger, not print.", tops, evidence, forbid=forbid)


def _dropped(git: Git, profile: Profile, chosen: Sequence[Choice]) -> Iterator[Suggestion]:
    """Forbids each replaced library that the main code once imported and no longer does."""
    for each in (each for each in chosen if re.fullmatch(r"[a-z][\w-]{2,}", each.dropped)):
        patterns, code = [_IMPORT.format(each.dropped)], ("*.py", "*.js", "*.ts", "*.tsx", "*.rs", "*.rb")
        was_imported = []
        with git.unless_partial():
            was_imported = git.grep(patterns, revision=f"{each.commit}^", globs=code)
        if any(map(profile.is_main, was_imported)) and not git.grep(patterns, revision="HEAD", globs=code):
            id, evidence = f"NO-{each.dropped.upper()}", f"commit {each.commit[:10]} replaced it"
            yield "technical", _proposal(id, each.draft.decision, ["*"], evidence, forbid=[{"import": each.dropped}])
