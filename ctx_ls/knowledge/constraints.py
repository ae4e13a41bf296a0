"""Reads the team's rules from `.context/constraints.yaml`. A faulty one is reported; the others still hold."""

import datetime
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationError

from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.base.globs import glob_matcher
from ctx_ls.base.user_regexes import find_all, regex_fault
from ctx_ls.base.yaml_documents import Fault, Keys, YamlError, line_of, parse_yaml, snake_case
from ctx_ls.knowledge.constraint_keys import FORBIDDING, key_faults
from ctx_ls.knowledge.decisions.status import date_in
from ctx_ls.settings.loading import error_message, keys_of
from ctx_ls.settings.values import Keyword, SettingsModel, Strings, listed, normalised
from ctx_ls.store.layout import CONSTRAINTS_FILE, Layout
from ctx_ls.store.team_files import TeamFile, misnamed
from ctx_ls.syntax.imports import IMPORT_LANGUAGES
from ctx_ls.syntax.patterns import LANGUAGES, Searchable, canonical, pattern_fault

_VERSION = 1
_MAX_LOCATED = 5
KINDS = ("technical", "regulatory", "business")
Text = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, int | float) else value)]
_CODE_EXAMPLE = re.compile(r"\s*(?:[\w.$]+\(.*\);?|(?:import|from) \S+.*)\s*", re.S)
_matcher = lru_cache(4096)(glob_matcher)


def _day(value: object) -> object:
    value = str(value) if isinstance(value, int) else value
    if not isinstance(value, str):
        return value.date() if isinstance(value, datetime.datetime) else value
    with suppress(ValueError):
        return datetime.date.fromisoformat(value)
    day = date_in(value)
    if day is None or (day != date_in(value, day_first=False) and "." not in value):
        raise ValueError("should be a valid date that reads one way only, such as 2027-06-30")
    return day


class Forbidden(SettingsModel):
    pattern: Text | None = Field(default=None, description="An ast-grep pattern, such as print($$$ARGS).")
    language: Annotated[str, BeforeValidator(lambda name: canonical(str(name)))] | None = Field(
        default=None, description="The pattern's language. Without it, any file in scope is tried."
    )
    module: Text | None = Field(default=None, alias="import", description="A module, with all that is under it.")
    regex: Text | None = Field(default=None, description="A regular expression.")
    fix: Text | None = Field(default=None, description="What replaces a match; it may use what was captured.")


class Constraint(SettingsModel):
    id: Text = Field(min_length=1, description="A short name, such as NO-PRINT.")
    rule: Text = Field(default="", description="The rule and its reason, in a sentence.")
    scope: Strings = Field(default=["*"], description="Globs of the files that it binds.")
    decision: Text | None = Field(default=None, description="The decision behind it, such as ADR-004.")
    severity: Annotated[Literal["error", "warning", "info", "style"], Keyword] = Field(
        default="error", description="An error blocks."
    )
    status: Annotated[Literal["active", "accepted", "proposed", "expired", "deprecated", "disabled"], Keyword] = Field(
        default="active", description="Only an active or accepted constraint binds."
    )
    expires: Annotated[datetime.date | None, BeforeValidator(_day)] = Field(
        default=None, description="The last day on which it binds."
    )
    freeze: bool = Field(default=False, description="Forbid any change to the scope.")
    forbid: Annotated[list[Forbidden], BeforeValidator(listed)] = Field(default=[], description="What is flagged.")
    violation_examples: Strings = Field(default=[], description="What breaking it looks like.")
    evidence: Strings = Field(default=[], description="For a proposed one: what suggests it.")

    @property
    def current_status(self) -> str:
        """Returns `active` if the constraint binds today, or else the reason why it does not."""
        if self.status not in ("active", "accepted"):
            return self.status
        return "expired" if self.expires and self.expires < datetime.date.today() else "active"

    @property
    def is_enforced(self) -> bool:
        return bool(self.forbid or self.freeze)

    @property
    def force(self) -> str:
        """Returns `freeze`, the severity of what it forbids, or `advice`."""
        if self.freeze:
            return "freeze"
        return self.severity if self.forbid else "advice"

    def binds(self, path: str) -> bool:
        return self.current_status == "active" and _matcher(tuple(self.scope))(path)


@dataclass
class Rulebook:
    entries: list[tuple[str, Constraint]] = field(default_factory=list)
    """Each constraint, with its kind."""
    faults: list[Fault] = field(default_factory=list)

    def messages(self, *, warnings: bool) -> list[str]:
        """Describes either the warnings, or the faults that keep a rule from running."""
        form = "{} has a likely slip ({})" if warnings else "Not every rule in {} can run ({})"
        chosen = (fault for fault in self.faults if fault.is_warning == warnings)
        named = (f"line {fault.line}: {fault.named}" if fault.line else fault.named for fault in chosen)
        return [f"{form.format(CONSTRAINTS_FILE, each.rstrip('.'))}; see `ctx constraints`." for each in named]


def read_rulebook(text: str) -> Rulebook:
    book = Rulebook()
    try:
        data = parse_yaml(text, CONSTRAINTS_FILE)
    except YamlError as error:
        return Rulebook(faults=[error.fault])
    for keys, entries in _groups(data, book):
        kind = str(keys[-1]) if keys and keys != ("constraints",) else None
        if isinstance(entries, list):
            for number, entry in enumerate(entries):
                _add(book, kind or KINDS[0], entry, (*keys, number))
        elif kind == "version":
            if isinstance(entries, int) and entries > _VERSION:
                book.faults.append(Fault(keys, "is newer than this ctx-ls can read; upgrade ctx-ls"))
        elif entries not in (None, {}):
            book.faults.append(Fault(keys, "should be a list of constraints, each starting with `- id:`"))
    return book


def _groups(data: Any, book: Rulebook) -> Iterator[tuple[Keys, Any]]:
    """Yields the entries as they are written, since a key without a value may be a slip."""
    if not isinstance(data, dict):
        yield (), data
        return
    top = [(snake_case(key), value) for key, value in data.items()]
    section = [value for key, value in top if key == "constraints"]
    for key, value in top:
        if key == "constraints" and isinstance(value, dict):
            yield from (((key, snake_case(kind)), entries) for kind, entries in value.items())
        # A group that lost its indentation still binds.
        elif key in ("constraints", "version", *KINDS) or not section:
            yield (key,), value
        # What else stands there may be a part that rules share through an anchor.
        elif not key.startswith("x_") and _ids_in(value) - _ids_in(section):
            book.faults.append(Fault((key,), "is not read; its rules belong under `constraints`, indented further"))


def _ids_in(value: Any) -> set[str]:
    if isinstance(value, dict):
        return {str(each) for key, each in value.items() if snake_case(key) == "id"} or _ids_in([*value.values()])
    return {id for each in value for id in _ids_in(each)} if isinstance(value, list) else set()


def _add(book: Rulebook, kind: str, entry: Any, keys: Keys) -> None:
    try:
        constraint = Constraint.model_validate(normalised(entry))
    except ValidationError as error:
        book.faults += [Fault((*keys, *detail["loc"]), error_message(detail)) for detail in error.errors()]
        return
    faults = list(key_faults(entry, keys_of(Constraint), is_working=constraint.is_enforced))
    if any(fault.keys[0] in FORBIDDING for fault in faults):
        faults = [fault for fault in faults if fault.keys != ("forbid",)]  # It is empty for that very reason.
    written: Any = next((value for key, value in entry.items() if snake_case(key) == "forbid" and value), [])
    for number, item in enumerate(written if isinstance(written, list) else [written]):
        stray = key_faults(item, keys_of(Forbidden), is_working=False)
        faults += [fault._replace(keys=("forbid", number, *fault.keys)) for fault in stray]
    if not constraint.scope:
        faults.append(Fault(("scope",), "is empty, so this binds no file", is_warning=True))
    if any(other.id.lower() == constraint.id.lower() for _, other in book.entries):
        faults.append(Fault(("id",), f"{constraint.id} is used twice"))
    valid = []
    for number, forbidden in enumerate(constraint.forbid):
        if fault := _fault_of(forbidden):
            faults.append(Fault(("forbid", number, fault[0]), fault[1]))
        else:
            valid.append(forbidden)
    constraint.forbid = valid
    for number, example in enumerate(constraint.violation_examples):
        if not faults and valid and _CODE_EXAMPLE.fullmatch(example) and not any(_may_catch(f, example) for f in valid):
            faults.append(Fault(("violation_examples", number), "nothing in `forbid` matches this", is_warning=True))
    book.entries.append((kind, constraint))
    book.faults += [fault._replace(keys=(*keys, *fault.keys)) for fault in faults]


def _fault_of(forbidden: Forbidden) -> tuple[str, str] | None:
    if sum(map(bool, (forbidden.pattern, forbidden.module, forbidden.regex))) != 1:
        return "pattern", "give exactly one of `pattern`, `import` and `regex`"
    if "\ufffd" in f"{forbidden.pattern}{forbidden.module}{forbidden.regex}{forbidden.fix}":
        return "pattern", "it has letters that cannot be read; save this file as UTF-8"
    if forbidden.pattern and (fault := pattern_fault(forbidden.pattern, forbidden.language, forbidden.fix)):
        return "pattern", fault
    if forbidden.language and forbidden.language not in LANGUAGES:
        return "language", f"`{forbidden.language}` is not a language that is known; use one of {', '.join(LANGUAGES)}"
    if forbidden.module and forbidden.language and forbidden.language not in map(canonical, IMPORT_LANGUAGES):
        return "import", f"imports in {forbidden.language} cannot be read; use a `pattern` or a `regex`"
    if forbidden.module and re.search(r"[\s,]", forbidden.module.strip()):
        return "import", "should be the name of one module; give each its own `- import:`"
    if forbidden.regex:
        if "\b" in forbidden.regex:
            return "regex", "in double quotes, \\b is a backspace; use single quotes"
        if fault := regex_fault(forbidden.regex):
            return "regex", fault
        try:
            re.compile(forbidden.regex).sub(forbidden.fix or "", "")
        except (re.error, IndexError) as error:
            return "fix", f"not a replacement for this regular expression ({error})"
    return None


def _may_catch(forbidden: Forbidden, example: str) -> bool:
    if forbidden.regex:
        return bool(find_all(forbidden.regex, example[:2000], re.M))
    if forbidden.pattern:
        # Only these grammars parse a lone statement as a whole file.
        if forbidden.language not in ("python", "javascript", "typescript", "tsx", "ruby"):
            return True
        return any(Searchable(example, forbidden.language).matches(forbidden.pattern, None))
    return (forbidden.module or "").split(".")[0] in example


@dataclass(eq=False)
class Constraints:
    """Serves the rules from the file as it is now."""

    _layout: Layout
    _file: TeamFile
    _notice: Notices

    def __post_init__(self) -> None:
        self._book = lru_cache(1)(self._load)
        self._governing = lru_cache(64)(self._find_governing)

    def stamp(self) -> object:
        """Returns a value that changes with the file, and each day, since a constraint may expire."""
        stamp = self._file.stamp()
        return stamp and (stamp, datetime.date.today())

    @property
    def rulebook(self) -> Rulebook:
        return self._book(self.stamp())

    def text(self) -> str:
        return self._file.text() or ""

    def active(self) -> list[Constraint]:
        return [constraint for _, constraint in self.rulebook.entries if constraint.current_status == "active"]

    def governing(self, path: str) -> list[Constraint]:
        return list(self._governing(path, self.stamp()))

    def _find_governing(self, path: str, stamp: object) -> list[Constraint]:
        return [constraint for _, constraint in self._book(stamp).entries if constraint.binds(path)]

    def _load(self, stamp: object) -> Rulebook:
        for message in misnamed(self._layout, CONSTRAINTS_FILE):
            self._notice(message)
        try:
            book = read_rulebook(text := self.text() if stamp else "")
        except CtxError as error:
            self._notice(str(error))
            return Rulebook(faults=[Fault((), str(error))])
        # Each line costs a parse of the file.
        book.faults[:_MAX_LOCATED] = [each._replace(line=line_of(text, each)) for each in book.faults[:_MAX_LOCATED]]
        return book
