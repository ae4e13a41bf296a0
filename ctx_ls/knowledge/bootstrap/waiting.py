"""Lists the proposals that wait for a person, and writes their verdict into the file that holds each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import read_text
from ctx_ls.base.yaml_documents import edited
from ctx_ls.knowledge.constraints import Constraints
from ctx_ls.knowledge.decisions import Decision, Decisions
from ctx_ls.knowledge.glossary import GLOSSARY_FILE, Glossary
from ctx_ls.knowledge.markup import lowered, read_markup
from ctx_ls.store.files import rewrite_text, writing
from ctx_ls.store.layout import CONSTRAINTS_FILE, Layout


class Waiting(NamedTuple):
    kind: Literal["decision", "constraint", "term"]
    name: str
    text: str
    evidence: list[str]
    path: str


@dataclass(eq=False)
class WaitingProposals:
    _layout: Layout
    _decisions: Decisions
    _constraints: Constraints
    _glossary: Glossary

    def all(self) -> list[Waiting]:
        rules = (each for _, each in self._constraints.rulebook.entries if each.status == "proposed")
        terms = self._glossary.proposed()
        return [
            *(self._of_decision(each) for each in self._decisions.all() if each.awaits_review),
            *(Waiting("constraint", each.id, each.rule, each.evidence, CONSTRAINTS_FILE) for each in rules),
            *(Waiting("term", each.term, each.definition, each.evidence, GLOSSARY_FILE) for each in terms),
        ]

    def named(self, names: Sequence[str]) -> list[Waiting]:
        known, wanted = self.all(), {name.lower() for name in names}
        if unknown := [name for name in names if not any(each.name.lower() == name.lower() for each in known)]:
            raise CtxError(f"No proposal is called {unknown[0]}; `ctx proposals` lists them.")
        return [each for each in known if each.name.lower() in wanted]

    def accept(self, proposal: Waiting) -> None:
        text = self._text(proposal.path)
        if proposal.kind == "decision":
            changed = re.sub(r"(?im)^(status:[ \t]*)[^\r\n#]*[^\s#]", r"\1accepted", text, count=1)
        else:
            changed = edited(text, lambda data: _accept_in(data, proposal))
        self._write(proposal, text, changed)

    def reject(self, proposal: Waiting) -> None:
        """Deletes it. Marked as rejected, it would read as a verdict on the technology or the rule itself."""
        if proposal.kind == "decision":
            with writing(file := self._layout.inside(proposal.path)):
                file.unlink()
        else:
            text = self._text(proposal.path)
            self._write(proposal, text, _without(text, proposal))

    def _of_decision(self, decision: Decision) -> Waiting:
        given = read_markup(".md", self._text(decision.path))[0].get("evidence") or []
        evidence = list(map(str, given if isinstance(given, list) else [given]))
        return Waiting("decision", decision.id, decision.title, evidence, decision.path)

    def _text(self, path: str) -> str:
        return read_text(self._layout.inside(path), path)

    def _write(self, proposal: Waiting, old: str, new: str) -> None:
        if new == old:
            raise CtxError(f"The status of {proposal.name} was not found in {proposal.path}; change it there by hand.")
        rewrite_text(self._layout.inside(proposal.path), proposal.path, new)


def _places(data: Any, proposal: Waiting) -> Iterator[tuple[Any, Any]]:
    """Yields the list or mapping that holds the proposal's entry, and its key there."""
    for key, value in data.items() if isinstance(data, dict) else enumerate(data if isinstance(data, list) else []):
        fields = lowered(value)
        name = fields.get("id" if proposal.kind == "constraint" else "term", key)
        if str(name) == proposal.name and str(fields.get("status")).lower() == "proposed":
            yield data, key
        else:
            yield from _places(value, proposal)


def _accept_in(data: Any, proposal: Waiting) -> None:
    for holder, key in _places(data, proposal):
        holder[key][next(name for name in holder[key] if str(name).lower() == "status")] = "accepted"


def _without(text: str, proposal: Waiting) -> str:
    """Cuts the entry's own lines where it can, as the YAML library would drop the next entry's comment with it."""
    starts: list[int] = []

    def remove(data: Any) -> None:
        for holder, key in list(_places(data, proposal))[:1]:
            if isinstance(key, int) and not holder.fa.flow_style():
                starts.append(holder.lc.item(key)[0])
            del holder[key]

    rewritten = edited(text, remove)
    *before, rest = text.split("\n", starts[0] if starts else 0)
    entry = starts and re.match(r"( *)- .*(?:(?:\n[ \r]*(?:#.*)?)*\n\1 +[^\s#].*)*\n?", rest)
    return "\n".join([*before, rest[entry.end() :]]) if entry else rewritten
