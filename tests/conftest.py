import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from ctx_ls.base.errors import Notices
from ctx_ls.project import Project
from tests.editor import Editor
from tests.sandbox import Repo, clean_environment

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")

# Read before any test clears the environment.
SAMPLES = os.environ.get("CTX_SAMPLES")
NO_SKIPS = bool(os.environ.get("CTX_NO_SKIPS"))
NO_SAMPLES = "set CTX_SAMPLES to a folder of agents' logs (see docs/development.md)"
NVIM = shutil.which("nvim")
OUTER_PATH = os.environ["PATH"]
RUSTUP_HOME = os.environ.get("RUSTUP_HOME") or str(Path.home() / ".rustup")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CTX_NO_SKIPS turns a skip into a failure. It spares those for the samples, which a clone cannot install."""
    report = yield
    if report.skipped and NO_SKIPS and not report.longrepr[-1].endswith(NO_SAMPLES):
        report.outcome, report.longrepr = "failed", f"CTX_NO_SKIPS is set. {report.longrepr[-1]}"
    return report


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Code that runs in the tests' own process gets the scratch home and clean environment too."""
    path = tmp_path.resolve() / "home"
    environment = clean_environment(path)
    for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    return path


@pytest.fixture
def scratch(home):
    return home.parent


@pytest.fixture
def repo(scratch, home):
    return Repo(scratch / "shop", home)


@pytest.fixture
def samples():
    if not SAMPLES:
        pytest.skip(NO_SAMPLES)
    return Path(SAMPLES).resolve()


@pytest.fixture
def nvim():
    if not NVIM:
        pytest.skip("Neovim 0.11 or later is not on PATH")
    return NVIM


@pytest.fixture
def install(repo):
    """Puts real programs of this machine on the scratch repository's PATH, and gives the last one's path."""

    def add(*names):
        for name in names:
            if not (program := shutil.which(name, path=OUTER_PATH)):
                pytest.skip(f"{name} is not on PATH (see docs/development.md)")
            repo.env["PATH"] += os.pathsep + str(Path(program).parent)
        repo.env["RUSTUP_HOME"] = RUSTUP_HOME
        return program if names else None

    return add


@pytest.fixture
async def start_editor():
    editors = []

    async def start(repo, answers=(), **options):
        editors.append(editor := Editor(repo))
        editor.answers += answers
        await editor.start(**options)
        return editor

    yield start
    for editor in editors:
        await editor.stop()
    for editor in editors:
        assert not [message for message in editor.messages if "Internal error" in message]


@pytest.fixture
def open_project():
    """The project in the tests' own process, for work that takes too many steps to start a command for each."""
    return lambda repo: Project(repo.root, Notices(print))
