"""Sends a question to Ollama or Anthropic and returns the JSON answer. No other module uses the network."""

import http.client
import ipaddress
import json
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


class Unavailable(CtxError):
    """The provider cannot be used, so further questions would fail too."""


class BadAnswer(CtxError):
    """The model answered, but not in the form that was asked for."""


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
            detail = _error_detail(error)
            raise Unavailable(f"{self.name} refused {self.model} with status {error.code}{detail}.") from None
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
        body = {
            "model": self.model,
            "max_tokens": tokens,
            "system": instructions,
            "messages": [{"role": "user", "content": text}],
            "tools": [{"name": "answer", "description": "Records your answer.", "input_schema": schema}],
            "tool_choice": {"type": "tool", "name": "answer"},
        }
        reply = self._post("/v1/messages", body, {"x-api-key": self._key, "anthropic-version": "2023-06-01"})
        with suppress(KeyError, TypeError, StopIteration):
            if reply["stop_reason"] != "max_tokens":
                return next(block["input"] for block in reply["content"] if block["type"] == "tool_use")
        raise BadAnswer(f"{self.model} gave no whole answer.")


def providers(settings: InferenceSettings) -> list[Provider]:
    """Returns the enabled providers, in the order in which they are tried."""
    local, found = settings.local, list[Provider]()
    if settings.strategy in ("local", "hybrid") and local.enabled:
        found += [Ollama(local, model) for model in dict.fromkeys([local.model, local.fallback_model]) if model]
    if settings.strategy in ("api", "hybrid") and settings.api.enabled:
        found.append(Anthropic(settings.api))
    return found
