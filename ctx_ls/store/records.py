"""Defines the records of the journal, `intents/` and `archive/`: one JSON object a line, never changed once written."""

import base64
import json
import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints

from ctx_ls.base.clock import END_OF_TIME, from_iso
from ctx_ls.base.text import decode
from ctx_ls.store.hunks import Evidence
from ctx_ls.store.layout import is_plain_relative

RECORD_VERSION = 1
WORDS = ("prompt", "request", "request_from", "plan")
"""The fields of an intent that a correction replaces."""
_MAX_UNPACKED = 1_000_000
_OPENING = f'{{"v":{RECORD_VERSION},"type":"'


def _relative(path: str) -> str:
    if not is_plain_relative(path):
        raise ValueError("must stay inside the repository")
    return path


def _timestamp(text: str) -> str:
    if not 0 <= from_iso(text) < END_OF_TIME:
        raise ValueError("out of range")
    return text


Id = Annotated[str, StringConstraints(pattern=r"^[\w.:-]{1,128}$")]


class Record(BaseModel):
    """What every record has. Those of a type that we do not know are kept as they are."""

    model_config = ConfigDict(extra="allow", frozen=True, defer_build=True)

    v: int = RECORD_VERSION
    type: str
    id: Id
    timestamp: Annotated[str, AfterValidator(_timestamp)]
    privacy: str = "redacted"
    """The mode in force at capture. It decides whether the record may ever be shared."""

    @property
    def time(self) -> float:
        return from_iso(self.timestamp)

    @property
    def intent_id(self) -> str:
        # Asking pydantic for a field that is missing takes longer than parsing the record.
        return str(vars(self).get("intent") or (self.model_extra or {}).get("intent", self.id))

    def line(self) -> str:
        fields = {"v": self.v, "type": self.type} | self.model_dump(exclude_defaults=True)
        return json.dumps(fields, ensure_ascii=False, separators=(",", ":"))


class IntentRecord(Record):
    """One turn of a conversation, or a note that a person wrote."""

    type: str = "intent"
    prompt: str = ""
    request: str | None = None
    """Only where it differs from the prompt."""
    request_from: Id | None = None
    """The intent that `request` was copied from; redacting that one empties it."""
    plan: bool = False
    agent: str
    session: str
    author: str
    branch: str | None = None
    category: str | None = None
    source: str | None = None
    about: list[str] = []
    """Files that a program named when it stored this. They were not edited."""


class EditRecord(Record):
    """One change to one file. It has no hunks if the file is sensitive or no line was added."""

    type: str = "edit"
    intent: Id
    path: Annotated[str, AfterValidator(_relative)]
    evidence: Evidence = "edit"
    blind: bool = False
    """The old text was unknown, so lines marked as added may have been there already."""
    stated: bool = False
    """Another tool said that these lines of a commit are the intent's; no edit was seen."""
    hunks: list[str] = []


class FactRecord(Record):
    """Something learned later about an intent. For each field, the newest fact wins."""

    type: str = "fact"
    intent: Id
    reason: str | None = None
    outcome: str | None = None
    outcome_reason: str | None = None
    category: str | None = None
    summary: str | None = None
    """A model's short title for the request."""
    context: str | None = None
    """A longer account than `reason`; or, in `packed`, the same compressed."""
    packed: str | None = None


class RemarkRecord(Record):
    """Words about one edit: what the agent said just before it, or the step of the plan that it carries out.

    Its id is made from the edit's by `remark_id`. A step's `intent` is the turn that holds the plan.
    """

    type: str = "remark"
    intent: Id
    text: str


class ReplyRecord(Record):
    """An agent's words in full: a turn's closing message, a long one before it, a plan, or options that it offered.

    Its `privacy` is `local_only` unless the team shares these, so that no older release publishes it either.
    """

    type: str = "reply"
    intent: Id
    text: str


class Correction(Record):
    """Corrects what an older reader made of a log. If it has a `prompt`, it replaces the intent's words."""

    type: str = "correction"
    intent: Id
    prompt: str | None = None
    request: str | None = None
    request_from: Id | None = None
    plan: bool = False
    withdrawn: list[Id] = []
    """Edits that this intent did not ask for, and the facts that spoke of them."""


class Tombstone(Record):
    """Hides an intent and all that names it, wherever a copy turns up."""

    type: str = "tombstone"
    intent: Id


def pack_text(text: str) -> str:
    return base64.b64encode(zlib.compress(text.encode(), 9)).decode()


def context_in(fact: Mapping[str, Any]) -> str:
    with suppress(KeyError, TypeError, ValueError, zlib.error):
        return decode(zlib.decompressobj().decompress(base64.b64decode(fact["packed"]), _MAX_UNPACKED))
    return str(fact.get("context") or "")


class NewerFormat(ValueError):
    pass


_TYPES: dict[object, type[Record]] = {
    "intent": IntentRecord,
    "edit": EditRecord,
    "fact": FactRecord,
    "remark": RemarkRecord,
    "reply": ReplyRecord,
    "correction": Correction,
    "tombstone": Tombstone,
}


def parse_record(line: str) -> Record:
    """Raises ValueError if the line is no record."""
    # A line as we write it names its type first, so it can be parsed and checked in one pass.
    if line.startswith(_OPENING) and (model := _TYPES.get(kind := line[len(_OPENING) : 32].partition('"')[0])):
        try:
            record = model.model_validate_json(line)
            if record.v == RECORD_VERSION and record.type == kind:
                return record
        except ValueError:
            pass  # The slower way below has the last word.
    data = json.loads(line)
    if not isinstance(data, dict) or not isinstance(data.get("type"), str):
        raise ValueError("not a record")
    if "\\ud" in line or "\\uD" in line:
        json.dumps(data, ensure_ascii=False).encode()  # This rejects lone surrogates, which SQLite cannot return.
    # A tombstone is honoured in any version: ignoring it would show what someone removed.
    if isinstance(data.get("v"), int) and data["v"] > RECORD_VERSION and data["type"] != "tombstone":
        raise NewerFormat
    return _TYPES.get(data["type"], Record).model_validate(data)
