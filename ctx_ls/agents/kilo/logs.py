"""Reads Kilo Code's database, which has opencode's tables."""

from collections.abc import Sequence
from pathlib import Path

from ctx_ls.agents.kilo import data_folder
from ctx_ls.agents.opencode.logs import OpencodeDatabase, databases_in


class KiloDatabase(OpencodeDatabase):
    agent = "kilo"

    @classmethod
    def files(cls, roots: Sequence[Path]) -> list[Path]:
        return databases_in(data_folder(), "KILO_DB")


READERS = (KiloDatabase,)
