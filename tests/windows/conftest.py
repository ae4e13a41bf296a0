import os
from pathlib import Path

import pytest

from tests.windows.wine import Wine

# Read before any test clears the environment.
INSTALLED = os.environ.get("CTX_WINDOWS")


def pytest_collection_modifyitems(items):
    """The long run starts first, so that the other tests share its time."""
    items.sort(key=lambda item: "wine" not in item.fixturenames)


@pytest.fixture
def wine(repo, install):
    if not INSTALLED:
        pytest.skip("set CTX_WINDOWS to a folder that tests/windows/install.sh has made")
    install("wine", "wineserver")
    wine = Wine(Path(INSTALLED).resolve(), repo)
    yield wine
    wine.close()
