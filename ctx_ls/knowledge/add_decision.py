"""Writes a new decision record, beside the others and numbered after them."""

import datetime
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import encode, one_line, printable
from ctx_ls.base.yaml_writing import dumped, without_blanks
from ctx_ls.knowledge.decisions import Decision, Decisions
from ctx_ls.knowledge.decisions.record import plain_id
from ctx_ls.store.files import replace_file, writing
from ctx_ls.store.layout import DECISIONS, Layout

_PROMPTS = {
    "Context": "What is the problem, and what limits the choice?",
    "Decision": "What will we do?",
    "Consequences": "What becomes easier, and what harder?",
}


@dataclass(frozen=True)
class Draft:
    title: str
    context: str = ""
    decision: str = ""
    consequences: str = ""
    files: Sequence[str] = ()
    triggers: Sequence[str] = ()
    status: str = "proposed"
    date: str | None = None
    supersedes: Sequence[str] = ()
    evidence: Sequence[str] = ()
    """The commits or intents that suggest the decision, if it was inferred."""
    drafted_from: Sequence[str] = ()
    """The intent or the commit that a person drafted it from. The decision shows on those lines."""
    definition: str = ""


def add_decision(layout: Layout, decisions: Decisions, draft: Draft) -> Decision:
    path, text = _render(decisions.all(), draft)
    file = layout.inside(path)
    if file.exists():
        raise CtxError(f"{path} is there already; give the decision another title.")
    with writing(file):
        file.parent.mkdir(parents=True, exist_ok=True)
    replace_file(file, encode(text))
    if found := next((each for each in decisions.all() if each.path == path), None):
        return found
    file.unlink()
    raise CtxError(f"{draft.title!r} reads like a template's placeholder; give the decision another title.")


def _render(known: Sequence[Decision], draft: Draft) -> tuple[str, str]:
    """Returns the record's path and text. An inferred one stays out of the team's own folder and numbering."""
    if not (title := one_line(draft.title, 120)):
        raise CtxError('A decision needs a title, as in: ctx add decision "Count money in cents".')
    ascii_title = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    slug = "-".join(re.findall(r"[a-z0-9]+", ascii_title)[:8])[:60] or "decision"
    date = draft.date or datetime.date.today().isoformat()
    team_paths = [PurePosixPath(each.path) for each in known if not each.is_inferred and each.path.endswith(".md")]
    folders = Counter(str(path.parent) for path in team_paths)
    folder = DECISIONS if draft.evidence or not folders else folders.most_common(1)[0][0]
    last = next((path.name for path in reversed(team_paths) if str(path.parent) == folder), "")
    numbers = [int(id) for each in known if (id := plain_id(each.id)).isdecimal()]
    if draft.evidence and folders.keys() - {DECISIONS}:
        name = f"inferred-{slug}"
    elif dated := re.match(r"\d{4}(-?)\d\d\1\d\d", last):
        name = f"{date.replace('-', dated[1])}-{slug}"
    else:
        shape = re.match(r"(?i)((?:adr[-_]?)?)(\d+)", last)
        prefix, width = (shape[1], len(shape[2])) if shape else ("ADR-", 3)
        name = f"{prefix}{max(numbers, default=0) + 1:0{width}}-{slug}"
    fields: Mapping[str, object] = {
        "status": draft.status,
        "date": datetime.date.fromisoformat(date),
        "inferred": bool(draft.evidence),
        **{key: list(getattr(draft, key)) for key in ("evidence", "supersedes", "files", "triggers", "drafted_from")},
        "definition": draft.definition,
    }
    sections = (
        f"## {heading}\n\n{_as_prose(getattr(draft, heading.lower())) or f'<!-- {prompt} -->'}\n"
        for heading, prompt in _PROMPTS.items()
    )
    front = dumped(without_blanks(fields))
    return f"{folder}/{name}.md", "\n".join([f"---\n{front}---\n", f"# {title}\n", *sections])


def _as_prose(text: str) -> str:
    """Escapes a quoted prompt, so that it cannot open a heading, a fence or a comment."""
    return re.sub(r"(?m)^([ \t]*)(?=#|```|~~~|---|===)", r"\1\\", printable(text).strip()).replace("<!--", "&lt;!--")
