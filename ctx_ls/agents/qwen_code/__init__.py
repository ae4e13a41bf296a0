"""Describes Qwen Code."""

from pathlib import Path

from ctx_ls.agents.common.description import Agent
from ctx_ls.agents.common.places import named_by


def config_folder() -> Path:
    return named_by("QWEN_HOME", Path.home() / ".qwen")


def runtime_folder() -> Path:
    return named_by("QWEN_RUNTIME_DIR", config_folder())


AGENT = Agent(
    name="qwen-code",
    label="Qwen Code",
    homes=lambda: [config_folder(), runtime_folder()],
    programs=("qwen",),
    aliases=("qwen",),
)
