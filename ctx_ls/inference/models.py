"""Asks the configured models, with a cache of answers, redaction and a daily cap on calls."""

import datetime
import json
from collections import Counter
from collections.abc import Callable, Iterator
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ctx_ls.base.text import digest
from ctx_ls.base.user_folders import user_folder
from ctx_ls.inference.providers import BadAnswer, Json, Provider, Unavailable
from ctx_ls.store.database import Database
from ctx_ls.store.files import PRIVATE, locked, read_json, replace_file
from ctx_ls.store.layout import Layout

_Form = TypeVar("_Form", bound=BaseModel)
_SCHEMA = "CREATE TABLE IF NOT EXISTS answers(question TEXT PRIMARY KEY, answer TEXT)"


class Models:
    """An instance serves one run, in which an unavailable provider is not asked again."""

    def __init__(self, layout: Layout, providers: list[Provider], redact: Callable[[str], str]) -> None:
        self._providers = providers
        self._redact = redact
        self._cache = Database(layout.cache, "inference-1.db", _SCHEMA)
        self._failed: set[Provider] = set()
        self.calls = Counter[str]()
        self.problems: list[str] = []

    def usable(self, *, is_private: bool) -> Iterator[Provider]:
        for provider in self._providers:
            if is_private and not provider.keeps_text_here:
                self._report(f"Local-only prompts are not sent to {provider.name} at {provider.url}.")
            elif provider not in self._failed:
                yield provider

    def ask(
        self, provider: Provider, instructions: str, text: str, form: type[_Form], schema: Json, tokens: int
    ) -> _Form | None:
        text = self._redact(text)
        question = digest(provider.name, provider.model, instructions, text)
        try:
            for (known,) in self._cache.rows("SELECT answer FROM answers WHERE question = ?", [question]):
                return form.model_validate_json(known)
            provider.require_ready()
            _count_call(provider)
            self.calls[provider.name] += 1
            answer = form.model_validate(self._clean(provider.ask(instructions, text, schema, tokens)))
        except (Unavailable, BadAnswer, ValidationError) as error:
            if isinstance(error, Unavailable):
                self._failed.add(provider)
            is_partial = isinstance(error, ValidationError)
            self._report(f"{provider.model} left out part of its answer." if is_partial else str(error))
            return None
        self._cache.rows("INSERT OR REPLACE INTO answers VALUES (?, ?)", [question, answer.model_dump_json()])
        return answer

    def _clean(self, value: object) -> object:
        if isinstance(value, dict):
            return {key: self._clean(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(self._clean, value))
        return self._redact(value[:2000]).strip() if isinstance(value, str) else value

    def _report(self, problem: str) -> None:
        if problem not in self.problems:
            self.problems.append(problem)


def _count_call(provider: Provider) -> None:
    """Counts a call before it is made, as one that times out is billed too. All repositories share the count."""
    if provider.daily_cap is None:
        return
    file, today = user_folder("data") / "api-calls.json", datetime.date.today().isoformat()
    with locked(file.with_suffix(".lock")):
        kept = read_json(file) or {}
        spent = kept["calls"] if kept.get("day") == today and isinstance(kept.get("calls"), int) else 0
        if spent >= provider.daily_cap:
            raise Unavailable(
                f"Today's {provider.daily_cap} calls to {provider.name} are used up; see max_daily_calls."
            )
        replace_file(file, json.dumps({"version": 1, "day": today, "calls": spent + 1}).encode(), mode=PRIVATE)
