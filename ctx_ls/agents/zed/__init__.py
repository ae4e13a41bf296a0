"""Describes the agent that is built into Zed. Other agents that run in its panel keep their own logs."""

import sys
from pathlib import Path

from ctx_ls.agents.common.description import Agent
from ctx_ls.agents.common.places import local_data


def threads_folders() -> list[Path]:
    if sys.platform in ("darwin", "win32"):
        return [local_data() / "Zed/threads"]
    return [local_data() / "zed/threads", Path.home() / ".var/app/dev.zed.Zed/data/zed/threads"]


AGENT = Agent(name="zed", label="Zed", homes=threads_folders)
