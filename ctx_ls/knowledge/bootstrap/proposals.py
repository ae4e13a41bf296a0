"""Writes the proposed decisions, constraints and glossary. A file that already exists is left as it is."""

from typing import Any, NamedTuple

from ctx_ls.base.text import encode
from ctx_ls.base.yaml_writing import dumped
from ctx_ls.git import Git
from ctx_ls.knowledge.add_decision import add_decision
from ctx_ls.knowledge.bootstrap.inferred_constraints import suggestions
from ctx_ls.knowledge.bootstrap.inferred_decisions import choices
from ctx_ls.knowledge.bootstrap.inferred_terms import vocabulary
from ctx_ls.knowledge.decisions import Decision, Decisions
from ctx_ls.knowledge.glossary import GLOSSARY_FILE
from ctx_ls.knowledge.scan.profile import Profile
from ctx_ls.store.files import replace_file
from ctx_ls.store.layout import CONSTRAINTS_FILE, Layout

_HEADER = (
    "# An entry with `status: proposed` is a guess, and has no effect until a person accepts it: `ctx proposals`.\n"
)
_MAX_READ = 5000


class Proposals(NamedTuple):
    decisions: list[Decision]
    constraints: list[dict[str, Any]]
    terms: list[dict[str, Any]]


def propose(layout: Layout, git: Git, profile: Profile, decisions: Decisions) -> Proposals:
    texts = {each.path: profile.scan.text(each.path) for each in profile.sources[:_MAX_READ]}
    chosen = []
    with git.unless_partial():
        chosen = choices(git, profile, texts, decisions.all())
    records = [add_decision(layout, decisions, each.draft) for each in chosen]
    rules = [] if layout.inside(CONSTRAINTS_FILE).exists() else suggestions(git, profile, texts, chosen)
    if rules:
        groups = {kind: [entry for own, entry in rules if own == kind] for kind, _ in rules}
        replace_file(layout.inside(CONSTRAINTS_FILE), encode(_HEADER + dumped({"constraints": groups})))
    terms = []
    if not layout.inside(GLOSSARY_FILE).exists():
        terms = vocabulary(profile, texts)
        opening = _HEADER if terms else "# The project's own words. Each entry has a `term` and a `definition`.\n"
        replace_file(layout.inside(GLOSSARY_FILE), encode(opening + dumped({"version": 1, "terms": terms})))
    return Proposals(records, [entry for _, entry in rules], terms)
