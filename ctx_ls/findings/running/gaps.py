"""Finds and tells what a check has to leave out, so that `ctx check` never passes what it has not looked at."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from ctx_ls.base.errors import CtxError, Notices
from ctx_ls.base.text import NotText, is_notebook, is_unicode
from ctx_ls.base.yaml_documents import snake_case
from ctx_ls.findings.checkers import CHECKERS, SLOW_CHECKERS
from ctx_ls.findings.checkers.base import CheckerContext
from ctx_ls.findings.checkers.constraints import ConstraintChecker
from ctx_ls.findings.checkers.own_files import OWN_FILES
from ctx_ls.findings.running.inspector import Inspector
from ctx_ls.git import Git
from ctx_ls.settings.loading import Loaded, keys_of
from ctx_ls.settings.team import SETTINGS_VERSION, FindingsSettings, ProjectSettings
from ctx_ls.store.layout import PROJECT_FILE, is_within
from ctx_ls.store.team_files import misnamed
from ctx_ls.store.tree import Tree
from ctx_ls.syntax.languages import language_of
from ctx_ls.syntax.patterns import pattern_language, reads

_MAX_TOLD = 10


@dataclass(eq=False)
class Gaps:
    """Each method tells the user what it finds, and returns whether that makes a check incomplete."""

    _context: CheckerContext
    _git: Git
    _inspector: Inspector
    _settings: Loaded[ProjectSettings]
    _notice: Notices

    def before_check(self, targets: Collection[str]) -> bool:
        """Looks for faults in the settings and rules, and for folders that cannot be listed."""
        for slip in self._slips():
            self._notice(slip)
        strays = (message for path in OWN_FILES for message in misnamed(self._context.layout, path))
        return self._told([*strays, *self._in_settings(), *self._in_rules(), *self._closed_folders(targets)])

    def in_names(self, paths: Iterable[str]) -> bool:
        unusable = (path for path in paths if not is_unicode(path) and not self._inspector.is_left_out(path))
        named = (path for path in unusable if os.path.lexists(self._git.root / path) and self._is_wanted(path, True))
        return self._told([f"Skipped {path}: its name is not valid UTF-8; rename it." for path in named])

    def in_file(self, path: str, error: CtxError, *, quiet: bool = False) -> bool:
        """Judges a file that could not be read. No one expects an image or a large data file to be checked.

        With `quiet`, which is for checks that no one asked for, only source code gets a message.
        """
        if quiet:
            return self._told([str(error)] if language_of(path) else [])
        is_text = not (isinstance(error, NotText) and error.is_binary)
        if not isinstance(error, NotText) or self._is_wanted(path, is_text):
            return self._told([f"{error} Fix that, or add it to findings.exclude in {PROJECT_FILE}."])
        if is_text:
            self._notice(str(error))
        return False

    def in_moving(self, paths: Iterable[str]) -> bool:
        return self._told([f"{path} changed while it was being checked; check again." for path in paths])

    def _is_wanted(self, path: str, is_text: bool) -> bool:
        """Tells whether the file is code, or is text in which a rule forbids something."""
        if language_of(path) or is_notebook(path):
            return True
        language = pattern_language(path, "") or ""
        rules = self._context.constraints.governing(path) if is_text and self._rules_run else []
        forbidden = (each for rule in rules for each in rule.forbid if reads(each.language, language))
        return any(each.regex or (each.pattern and language) for each in forbidden)

    def _told(self, messages: list[str]) -> bool:
        for message in messages[:_MAX_TOLD]:
            self._notice(message)
        return bool(messages)

    @property
    def _rules_run(self) -> bool:
        return ConstraintChecker.name not in self._context.settings.disabled_checkers

    def _in_rules(self) -> list[str]:
        return self._context.constraints.rulebook.messages(warnings=False) if self._rules_run else []

    def _in_settings(self) -> Iterator[str]:
        settings, findings = self._settings.settings, self._context.settings
        if settings.version > SETTINGS_VERSION:
            yield f"{PROJECT_FILE} was written for a newer ctx-ls (format {settings.version}); upgrade ctx-ls."
        if "findings" in self._settings.doubtful:
            yield f"The checkers that {PROJECT_FILE} asks for are not known until that file is fixed."
        for keys in (fault.keys for fault in self._settings.faults if fault.is_warning and self._bears(fault.keys)):
            name = ".".join(key for key in keys if isinstance(key, str))
            yield f"{PROJECT_FILE}: {name} is not a setting; correct or remove it, or upgrade ctx-ls."
        tools = [tool.name for tool in findings.tools]
        known = [*(kind.name for kind in (*CHECKERS, *SLOW_CHECKERS)), *tools]
        for name in (each for each in (*findings.enabled_checkers, *findings.disabled_checkers) if each not in known):
            yield f"{PROJECT_FILE}: there is no checker named {name}; use one of {', '.join(known)}."
        for name in sorted({each for each in tools if tools.count(each) > 1}):
            yield f"{PROJECT_FILE}: two tools are named {name}, so only one would run; rename the other."

    def _bears(self, keys: tuple[str | int, ...]) -> bool:
        """Tells whether an unknown key lies under `findings`, or holds what belongs there."""
        inner = (self._settings.settings.model_extra or {}).get(str(keys[0]))
        holds = isinstance(inner, Mapping) and not {*map(snake_case, inner)}.isdisjoint(keys_of(FindingsSettings))
        return keys[0] == "findings" or holds

    def _slips(self) -> Iterator[str]:
        """Yields what is probably a mistake, but may be meant."""
        for keys in (fault.keys for fault in self._settings.faults if fault.is_warning and not self._bears(fault.keys)):
            yield f"{PROJECT_FILE}: {'.'.join(map(str, keys))} is not a setting, so it has no effect."
        if self._rules_run:
            yield from self._context.constraints.rulebook.messages(warnings=True)[:_MAX_TOLD]
            scoped = [each for each in self._context.constraints.active() if each.is_enforced and each.scope != ["*"]]
            files = Tree(self._git).files() if scoped else []
            for rule in (each for each in scoped if each.scope and not any(map(each.binds, files))):
                yield f"No file is in the scope of {rule.id} ({', '.join(rule.scope)}); check its spelling."

    def _closed_folders(self, targets: Collection[str]) -> Iterator[str]:
        tree, folders = Tree(self._git), [each for each in targets if os.path.isdir(self._git.root / each)]
        if self._git.dirs:
            closed = self._git.unreadable_folders(*folders) if folders else []
        else:
            walked = (each for folder in folders for each in tree.folders(folder))
            closed = [each for each in walked if not os.access(self._git.root / each, os.R_OK | os.X_OK)]
        for folder in closed:
            if is_within(folder, targets) and tree.is_own(f"{folder}/") and self._inspector.may_check(f"{folder}/"):
                yield f"Cannot read the folder {folder}; fix its permissions, or add it to .gitignore."
