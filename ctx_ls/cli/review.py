"""`ctx blame --base` as Markdown: why a branch's changes were made, for whoever reviews them."""

from collections import defaultdict
from collections.abc import Iterator

from ctx_ls.base.clock import from_iso, local_date
from ctx_ls.base.markdown import code, literal
from ctx_ls.base.text import count
from ctx_ls.cli.stretches import BlamedFile, Stretch, line_numbers
from ctx_ls.queries.labels import caveat, makers_of
from ctx_ls.store.rows import Intent

_MAX_FILES = 15
Places = dict[str, list[Stretch]]


def review(base: str, files: list[BlamedFile], intents: dict[str, Intent]) -> Iterator[str]:
    """One section for each request, in the order in which they were made."""
    asked: dict[str, Places] = defaultdict(lambda: defaultdict(list))
    unexplained: dict[str, Places] = defaultdict(lambda: defaultdict(list))
    total = explained = 0
    for file in files:
        for stretch in file.stretches:
            origin = stretch.origin
            size = sum(bool(line.strip()) for line in file.lines[stretch.start - 1 : stretch.end])
            total += size
            if origin.intent in intents:
                explained += size
                asked[origin.intent or ""][file.path].append(stretch)
            elif size:
                commit = origin.commit
                label = f"{commit.sha[:7]} {literal(commit.subject, 120)}" if commit else "Not committed yet"
                unexplained[label][file.path].append(stretch)
    yield f"## Why this changed since {code(base)}\n"
    yield f"{count(len(asked), 'prompt')} behind {explained:,} of {count(total, 'added line')}."
    for number, id in enumerate(sorted(asked, key=lambda id: intents[id].timestamp), 1):
        yield from _section(number, intents[id], asked[id])
    if unexplained:
        yield "\n### Without a recorded prompt\n"
        for label, places in unexplained.items():
            yield f"- {label}"
            yield from (f"  {line}" for line in _places(places))
    if decisions := {decision.id: decision for file in files for decision in file.decisions}:
        yield "\n### Decisions that govern these files\n"
        yield from (
            f"- Decision {literal(f'{each.id}: {each.title}', 160)} ({code(each.path)})" for each in decisions.values()
        )


def _section(number: int, intent: Intent, places: Places) -> Iterator[str]:
    title = literal(intent.headline, 100)
    yield f"\n### {number}. {title}\n"
    if title != (whole := literal(intent.headline, 600)):
        yield f"**{'Plan' if intent.plan else 'Request'}:** {whole}\n"
    if intent.prompt and intent.prompt != intent.request:
        yield f"**Then:** {literal(intent.prompt, 200)}\n"
    if intent.reason:
        yield f"**Agent:** {literal(intent.reason, 400)}\n"
    origins = [stretch.origin for stretches in places.values() for stretch in stretches]
    who = makers_of(intent)
    notes = {caveat(intent, origin.evidence) for origin in origins}
    commits = dict.fromkeys(origin.commit.sha[:7] for origin in origins if origin.commit)
    details = [who, local_date(from_iso(intent.timestamp)), *(notes if len(notes) == 1 else []), *commits]
    yield f"**By:** {literal(', '.join(filter(None, details)), 200)}\n"
    yield from _places(places)


def _places(places: Places) -> Iterator[str]:
    yield from (f"- {code(path)}, {line_numbers(places[path])}" for path in list(places)[:_MAX_FILES])
    if len(places) > _MAX_FILES:
        yield f"- and {count(len(places) - _MAX_FILES, 'more file')}"
