"""Has the person's chosen model summarise new intents: in batches, and soon after a significant change."""

import time
from functools import lru_cache

from ctx_ls.base.clock import DAY, from_iso, parse_age
from ctx_ls.base.text import file_stamp
from ctx_ls.project import Project
from ctx_ls.settings.personal import personal_file
from ctx_ls.worker.scheduler import Job

# A turn that has just begun may go on to change more.
_SETTLING_SECONDS = 120
_MIN_PAUSE_SECONDS = 300
_MAX_AGE = 7 * DAY


class ModelSummariser:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.job = Job("summarise intents", self._run, delay=1)
        self._summarise_once = lru_cache(1)(self._summarise)

    def _run(self) -> None:
        project = self._project
        if project.preferences.current().inference.strategy != "rules_only" and project.layout.initialised:
            self._summarise_once(file_stamp(project.index.journal.path), file_stamp(personal_file()), time.time() // 60)

    def _summarise(self, journal: object, settings: object, minute: float) -> None:
        # The model providers are loaded only for a person who has turned one on.
        from ctx_ls.inference.analysis import is_significant, own_settings

        project, chosen, now = self._project, own_settings(), time.time()
        if chosen.strategy == "rules_only" or not chosen.batch.enabled or not journal:
            return
        pause, interval = now - project.analyst.state["ran_at"], parse_age(chosen.batch.interval)
        if pause < min(interval, _MIN_PAUSE_SECONDS):
            return
        project.index.refresh()
        waiting = [
            each
            for each in project.analyst.waiting(now - _MAX_AGE)
            if each.reason or now - from_iso(each.timestamp) > _SETTLING_SECONDS
        ]
        waiting.sort(key=lambda each: not is_significant(each))
        if waiting and (pause >= interval or is_significant(waiting[0])):
            batch = waiting[: chosen.batch.max_batch_size]
            done = project.analyst.analyse(batch, drafting=chosen.batch.draft_decisions)
            for message in [] if done.intents else done.problems:
                project.notice(message)
            for decision in done.decisions:
                project.notice(f"A model drafted {decision.path}; accept it or delete it.")
