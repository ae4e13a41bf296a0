"""Sends a question to Ollama or Anthropic and returns the JSON answer. No other module uses the network."""

import email.utils
import http.client
import ipaddress
import json
import math
import os
import time
import urllib.error
import urllib.request
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import one_line
from ctx_ls.settings.personal import ApiModel, InferenceSettings, LocalModel

Json = dict[str, Any]
_MAX_REPLY_BYTES = 1_000_000
# A rate limit, Ollama's full queue, and Anthropic's overload.
_TRY_LATER = (429, 503, 529)
_RETRIES = 2
_LONGEST_WAIT_SECONDS = 60
# Newer models always think before they answer, which counts towards `max_tokens`.
_THINKING_TOKENS = 4000


class Unavailable(CtxError):
    """The provider cannot be used, so further questions would fail too."""


class BadAnswer(CtxError):
    """The model answered, but not in the form that was asked for."""


class _Busy(Unavailable):
    """The provider turned the question down for now. `seconds` is the wait that it asks for, if it says."""

    def __init__(self, message: str, seconds: float | None) -> None:
        super().__init__(message if seconds is None else f"{message} Try again in {math.ceil(seconds)} seconds.")
        self.seconds = seconds


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would carry the key, and the text, to a host that no one chose."""

    def redirect_request(self, *details: Any) -> None:
        return None


class Provider(ABC):
    name: str
    batch_size = 100
    daily_cap: int | None = None

    def __init__(self, url: str, model: str, timeout_ms: int) -> None:
        self.url = url.rstrip("/")
        self.model = model
        self._seconds = timeout_ms / 1000

    @property
    def is_on_this_machine(self) -> bool:
        with suppress(ValueError):
            host = urlsplit(self.url).hostname or ""
            return host == "localhost" or ipaddress.ip_address(host).is_loopback
        return False

    @property
    def keeps_text_here(self) -> bool:
        return False

    def require_ready(self) -> None:
        if not self.url.startswith(("http://", "https://")):
            raise Unavailable(f"{self.name}'s url should start with http:// or https://.")

    @abstractmethod
    def ask(self, instructions: str, text: str, schema: Json, tokens: int) -> object: ...

    def _post(self, path: str, body: Json, headers: dict[str, str]) -> Any:
        for attempt in range(_RETRIES):
            try:
                return self._post_once(path, body, headers)
            except _Busy as busy:
                seconds = 2**attempt / 2 if busy.seconds is None else busy.seconds
                if seconds > _LONGEST_WAIT_SECONDS:
                    raise
                time.sleep(seconds)
        return self._post_once(path, body, headers)

    def _post_once(self, path: str, body: Json, headers: dict[str, str]) -> Any:
        proxies = urllib.request.ProxyHandler({} if self.is_on_this_machine else None)
        deadline, reply = time.monotonic() + self._seconds, b""
        try:
            request = urllib.request.Request(
                self.url + path, json.dumps(body).encode(), {"content-type": "application/json"} | headers
            )
            with urllib.request.build_opener(proxies, _NoRedirects).open(request, timeout=self._seconds) as response:
                while len(reply) < _MAX_REPLY_BYTES and (part := response.read1()):
                    reply += part
                    if time.monotonic() > deadline:
                        raise TimeoutError
        except urllib.error.HTTPError as error:
            message = f"{self.name} refused {self.model} with status {error.code}{_error_detail(error)}."
            if error.code in _TRY_LATER and error.headers["x-should-retry"] != "false":
                raise _Busy(message, _seconds_until(error.headers["retry-after"] or "")) from None
            raise Unavailable(message) from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            reason = getattr(error, "reason", error)
            if isinstance(reason, TimeoutError):
                raise Unavailable(
                    f"{self.name} gave no answer in {self._seconds:g} seconds; raise its timeout_ms."
                ) from None
            # The message of a bad header would quote the key.
            if isinstance(error, ValueError):
                reason = "its url or key is malformed"
            why = getattr(reason, "strerror", "") or reason
            raise Unavailable(f"Cannot reach {self.name} at {self.url}: {one_line(str(why), 100).lower()}.") from None
        try:
            return json.loads(reply)
        except (ValueError, RecursionError):
            raise Unavailable(f"What answers at {self.url} is not {self.name}.") from None


def _seconds_until(retry_after: str) -> float | None:
    """The header holds a number of seconds, or a date."""
    with suppress(ValueError, OverflowError):
        date = email.utils.parsedate_tz(retry_after)
        seconds = email.utils.mktime_tz(date) - time.time() if date else float(retry_after)
        return max(0, seconds) if math.isfinite(seconds) else None
    return None


def _error_detail(error: urllib.error.HTTPError) -> str:
    with suppress(OSError, ValueError, KeyError, TypeError):
        detail = json.loads(error.read(10_000))["error"]
        return f" ({one_line(detail if isinstance(detail, str) else detail['message'], 200)})"
    return ""


class Ollama(Provider):
    name = "Ollama"
    # A small model confuses the items of a list.
    batch_size = 1

    def __init__(self, settings: LocalModel, model: str) -> None:
        super().__init__(settings.url, model, settings.timeout_ms)

    @property
    def keeps_text_here(self) -> bool:
        return self.is_on_this_machine and not self.model.endswith("cloud")

    def ask(self, instructions: str, text: str, schema: Json, tokens: int) -> object:
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": text}]
        options = {"temperature": 0, "num_predict": tokens}
        body = {"model": self.model, "messages": messages, "format": schema, "options": options}
        try:
            reply = self._post("/api/chat", body | {"stream": False, "think": False}, {})
            return json.loads(reply["message"]["content"])
        except (KeyError, TypeError, ValueError):
            raise BadAnswer(f"{self.model} did not answer in JSON.") from None


class Anthropic(Provider):
    name = "Anthropic"

    def __init__(self, settings: ApiModel) -> None:
        super().__init__(settings.url, settings.model, settings.timeout_ms)
        self.daily_cap = settings.max_daily_calls
        self._key = os.environ.get("ANTHROPIC_API_KEY", "").strip()

    def require_ready(self) -> None:
        if not self._key:
            raise Unavailable("Anthropic's API needs ANTHROPIC_API_KEY in the environment.")
        if not (self.url.startswith("https://") or (self.url.startswith("http://") and self.is_on_this_machine)):
            raise Unavailable("Anthropic's url should start with https://, or the key would travel in the clear.")

    def ask(self, instructions: str, text: str, schema: Json, tokens: int) -> object:
        # Newer models refuse a forced `tool_choice`, so the instructions ask for the call.
        body = {
            "model": self.model,
            "max_tokens": tokens + _THINKING_TOKENS,
            "system": f"{instructions} Give your whole answer in one call of the tool `answer`.",
            "messages": [{"role": "user", "content": text}],
            "tools": [{"name": "answer", "description": "Records your answer.", "input_schema": schema}],
            "tool_choice": {"type": "auto", "disable_parallel_tool_use": True},
        }
        reply = self._post("/v1/messages", body, {"x-api-key": self._key, "anthropic-version": "2023-06-01"})
        with suppress(KeyError, TypeError, ValueError):
            if reply["stop_reason"] in ("tool_use", "end_turn"):
                return _answer_in(reply["content"])
        raise BadAnswer(f"{self.model} gave no whole answer.")


def _answer_in(blocks: list[Json]) -> object:
    """A model that is free not to call the tool may write the same JSON as text."""
    for block in blocks:
        if block["type"] == "tool_use":
            return block["input"]
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    return json.loads(text[text.index("{") : text.rindex("}") + 1])


def providers(settings: InferenceSettings) -> list[Provider]:
    """Returns the enabled providers, in the order in which they are tried."""
    local, found = settings.local, list[Provider]()
    if settings.strategy in ("local", "hybrid") and local.enabled:
        found += [Ollama(local, model) for model in dict.fromkeys([local.model, local.fallback_model]) if model]
    if settings.strategy in ("api", "hybrid") and settings.api.enabled:
        found.append(Anthropic(settings.api))
    return found
