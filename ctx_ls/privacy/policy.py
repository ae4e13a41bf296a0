"""Applies the privacy modes, which decide what text may be stored and shared."""

import re
from collections.abc import Callable
from functools import cached_property, lru_cache

from ctx_ls.base.globs import glob_matcher
from ctx_ls.base.text import digest, without_surrogates
from ctx_ls.base.user_regexes import find_all
from ctx_ls.privacy.secret_scan import find_secrets
from ctx_ls.settings.team import PrivacyMode, PrivacySettings

MAX_STORED_CHARACTERS = 20_000
_MARGIN = 1000
SENSITIVE_PATHS = (
    *(".env", ".env.*", "*.env", "!.env.example", "!.env.sample", "!.env.template", ".envrc"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.tfvars", "*.tfstate"),
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd"),
    *("credentials.json", "secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml", "**/.aws/credentials"),
)
_TEXT_STRICTNESS: dict[PrivacyMode, int] = {"full": 0, "redacted": 1, "local_only": 1, "minimal": 2}
_SHARED_MODES: tuple[PrivacyMode, ...] = ("full", "redacted", "minimal")  # They are in order of strictness.


class Policy:
    """Applies the strictest of the team's mode and this person's modes."""

    def __init__(self, team: PrivacySettings, *personal: PrivacyMode, may_share_replies: bool = False) -> None:
        self._team = team
        self.shares_replies = may_share_replies and team.share_replies
        self._strictness = max(_TEXT_STRICTNESS[mode] for mode in (team.mode, *personal))
        is_local = "local_only" in (team.mode, *personal)
        self.mode: PrivacyMode = "local_only" if is_local else _SHARED_MODES[self._strictness]

    @cached_property
    def rules_key(self) -> str:
        """This changes whenever `masked` would hide something else."""
        return digest(self._team.patterns)[:6]

    @cached_property
    def is_sensitive(self) -> Callable[[str], bool]:
        # There are two matchers, so that a repository's `!.env` cannot undo the built-in list.
        built_in, team = glob_matcher(SENSITIVE_PATHS), glob_matcher(self._team.sensitive_paths)
        return lru_cache(256)(lambda path: built_in(path.lower()) or team(path))

    def may_share(self, captured_as: str) -> bool:
        """A record stays private if it was captured as private, or holds more than today's mode allows."""
        return self.mode != "local_only" and captured_as in _SHARED_MODES[self._strictness :]

    def forbids(self, stored: str) -> bool:
        """Tells whether stored text matches one of the team's patterns, which must have been added later."""
        pieces = re.split(r"\[REDACTED:\w+\]", stored) if self._strictness != _TEXT_STRICTNESS["full"] else []
        return any(map(self.custom_secrets, pieces))

    def storable(self, text: str, limit: int = MAX_STORED_CHARACTERS) -> str:
        if self._strictness == _TEXT_STRICTNESS["minimal"]:
            return ""
        head = text[: limit + _MARGIN]
        return self.redact(head) if len(text) <= limit else self.redact(head, limit - 1) + "…"

    def redact(self, text: str, limit: int | None = None, *, keep_lines: bool = False) -> str:
        """With a `limit`, the text is cut there; the rest only helps to recognise a secret."""
        text = without_surrogates(text)
        if self._strictness == _TEXT_STRICTNESS["full"]:
            return text[:limit]
        return self.masked(text, limit, keep_lines=keep_lines)[0]

    def masked(self, text: str, limit: int | None = None, *, keep_lines: bool = False) -> tuple[str, list[str]]:
        """Returns the text without its secrets, and those secrets, whatever the mode."""
        parts, hidden, done = [], [], 0
        for start, end, label in self.secrets(text):
            if limit is not None and start >= limit:
                break
            if start >= done:
                parts += [text[done:start], f"[REDACTED:{label}]"]
                hidden.append(text[start:end])
            if keep_lines:
                parts.append("\n" * text.count("\n", max(start, done), end))
            done = max(done, end)
        return "".join(parts) + text[done:limit], hidden

    def secrets(self, text: str) -> list[tuple[int, int, str]]:
        """Returns the start, end and kind of each secret, in order."""
        return sorted([*find_secrets(text), *self.custom_secrets(text)], key=lambda span: (span[0], -span[1]))

    def custom_secrets(self, text: str) -> list[tuple[int, int, str]]:
        """Finds the matches of the team's own patterns. If one times out, the whole text counts as a secret."""
        try:
            return [(*hit.span(), "CUSTOM") for each in self._team.patterns for hit in find_all(each, text) if hit[0]]
        except TimeoutError:
            return [(0, len(text), "UNSCANNED")]
