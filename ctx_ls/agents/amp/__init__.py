"""Describes Amp. Builds since March 2026 keep their threads only on its server."""

from pathlib import Path

from ctx_ls.agents.common.description import Agent
from ctx_ls.agents.common.places import xdg_data


def data_folder() -> Path:
    return xdg_data() / "amp"


AGENT = Agent(name="amp", label="Amp", homes=lambda: [data_folder()], programs=("amp",))
