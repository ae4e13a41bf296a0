"""Defines how readily each mode interrupts."""

from dataclasses import dataclass, replace

from ctx_ls.base.clock import parse_age
from ctx_ls.settings.personal import Mode, PersonalSettings


@dataclass(frozen=True)
class ModeRules:
    mode: Mode
    interrupt_threshold: str
    batch_interval: str
    show_all_immediately: bool = False
    defer_warnings: bool = False
    auto_fix_style: bool = False
    silent_categories: tuple[str, ...] = ()
    """The categories that a save fixes without asking."""

    @property
    def batch_seconds(self) -> float:
        return parse_age(self.batch_interval)


DEFAULTS: dict[Mode, ModeRules] = {
    "flow": ModeRules("flow", "error_blocking_only", "10min", defer_warnings=True, auto_fix_style=True),
    "balanced": ModeRules("balanced", "error", "5min"),
    "quality": ModeRules("quality", "warning", "1min", show_all_immediately=True),
}


def rules_of(settings: PersonalSettings, mode: Mode | None = None) -> ModeRules:
    own = getattr(settings.modes, mode or settings.mode)
    chosen = {name: value for name in type(own).model_fields if (value := getattr(own, name)) is not None}
    rules, auto_fix = replace(DEFAULTS[mode or settings.mode], **chosen), settings.auto_fix
    is_on = rules.auto_fix_style if auto_fix.enabled is None else auto_fix.enabled
    return replace(rules, silent_categories=tuple(auto_fix.categories) if is_on else ())
