"""Finds what an older reader stored wrongly: a client's text as a prompt, or an edit under a turn that did not ask."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from ctx_ls.agents.common.log_events import Change
from ctx_ls.agents.registry import AGENT_NAMES, agent_named
from ctx_ls.base.clock import from_iso, to_iso
from ctx_ls.base.text import digest
from ctx_ls.history.capture.conversation import Conversation
from ctx_ls.history.capture.progress import READER_VERSION, CaptureProgress
from ctx_ls.history.capture.recorder import edit_id
from ctx_ls.history.capture.summaries import plan_summary
from ctx_ls.store.index import Index
from ctx_ls.store.records import WORDS, Correction, IntentRecord

Stored = Mapping[str, Any]


class Rereading:
    """Compares a whole reading of a log with what is stored."""

    def __init__(self, index: Index) -> None:
        index.refresh()
        self._index = index
        self._edits = lru_cache(2048)(lambda path: [(each.id, each.intent, each.time) for each in index.edits(path)])

    def corrections(self, agent: str, conversation: Conversation) -> list[Correction]:
        # Of two records with one id, the first is the one that was stored.
        by_id = {each.id: each for each in reversed(conversation.records) if isinstance(each, IntentRecord)}
        intents = list(by_id.values())
        return [*filter(None, map(self._reworded, intents)), *self._withdrawals(agent, conversation, intents)]

    def _reworded(self, fresh: IntentRecord) -> Correction | None:
        stored = self._index.record(fresh.id)
        # Under another privacy mode the words differ anyway, and text that was withheld must stay so.
        if stored.get("privacy", "redacted") != fresh.privacy or not (stored.get("prompt") or stored.get("request")):
            return None
        # A fork may lack the turn that this one answers.
        if not fresh.request and fresh.prompt in ("", stored.get("prompt")):
            return None
        return _reworded(stored, fresh.model_dump(include={*WORDS}), from_log=True)

    def _withdrawals(self, agent: str, conversation: Conversation, intents: list[IntentRecord]) -> Iterator[Correction]:
        changes: dict[str, list[Change]] = defaultdict(list)
        for path, change in conversation.placed:
            changes[path].append(change)
        fresh = {record.id for record in conversation.records}
        # Some logs have no times, so their edits are found by their session.
        turns = {turn.id for session in {each.session for each in intents} for turn in self._index.session(session)}
        withdrawn: dict[str, dict[str, float]] = defaultdict(dict)
        for path, made in changes.items():
            seconds = {int(change.time) + step for change in made for step in (0, 1)}
            for id, intent, time in self._edits(path):
                is_suspect = id not in fresh and (intent in turns or int(time) in seconds)
                if is_suspect and any(id == edit_id(agent, intent, change, path) for change in made):
                    withdrawn[intent][id] = time
        for intent, edits in withdrawn.items():
            if stored := self._index.record(intent):
                verdicts = [id for id in self._index.verdicts_on(intent, min(edits.values())) if id not in fresh]
                yield _correction(stored, digest([*edits]), 0, withdrawn=[*edits, *verdicts])


def correct_stored_words(index: Index, progress: CaptureProgress, *, thorough: bool) -> None:
    """Takes clients' text out of the journal's intents, once. It needs no logs, which may have been deleted.

    A hook cannot wait for the whole journal, so unless `thorough` is set, only turns awaiting publication are checked.
    """
    topic = f"words checked by {READER_VERSION}"
    if progress.was_seen(topic):
        return
    index.refresh()
    stored = index.own_intents() if thorough else map(index.record, index.intents(progress.unpublished()))
    turns = (each for each in stored if each["agent"] in AGENT_NAMES and "source" not in each)
    index.add([*filter(None, (_reworded(each, _own_words(each), from_log=False) for each in turns))])
    if thorough:
        progress.is_first_time(topic)


def _own_words(stored: Stored) -> dict[str, Any]:
    wording = agent_named(stored["agent"]).wording
    said = wording.read(stored.get("prompt", ""))
    prompt = "" if said.kind == "plan" else said.text
    if stored.get("plan"):
        return {key: stored.get(key) for key in WORDS} | {"prompt": prompt}
    asked = wording.read(stored["request"]) if stored.get("request") else said
    request = plan_summary(asked.text) if asked.kind == "plan" else asked.text
    if not request or request == prompt:
        return {"prompt": prompt}
    return {
        "prompt": prompt,
        "request": request,
        "request_from": stored.get("request_from"),
        "plan": asked.kind == "plan",
    }


def _reworded(stored: Stored, words: Stored, *, from_log: bool) -> Correction | None:
    if all((stored.get(key) or "") == (words.get(key) or "") for key in ("prompt", "request")):
        return None
    # The latest correction wins, and one from a log knows more than one from the stored text alone.
    rank = 2 * READER_VERSION + from_log
    return _correction(stored, str(rank), rank, **{key: value for key, value in words.items() if value is not None})


def _correction(stored: Stored, key: str, rank: int, **fields: Any) -> Correction:
    """It takes the intent's time and privacy mode, so that it is shared, archived and deleted with it."""
    return Correction(
        id=digest("correction", stored["id"], key),
        intent=stored["id"],
        timestamp=to_iso(from_iso(stored["timestamp"]) + rank / 100),
        privacy=stored.get("privacy", "redacted"),
        **fields,
    )
