"""Helix has no script mode, so it runs in tmux and we read its screen."""

import time

import pytest

from tests.lsp.editors.conftest import EDITORS


class Terminal:
    def __init__(self, repo):
        self._repo = repo

    def tmux(self, *arguments, **options):
        # A socket's whole path might be too long.
        return self._repo.run("tmux", "-u", "-S", "../tmux", "-f", "/dev/null", *arguments, **options).stdout

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def screens(self, awaited):
        deadline = time.monotonic() + 60
        while True:
            yield (screen := self.tmux("capture-pane", "-p"))
            assert time.monotonic() < deadline, f"{awaited}\n{screen}"
            time.sleep(0.05)

    def shows(self, *texts, without=None):
        """A capture may catch a screen half drawn, so only these texts are sure to be in what this returns."""
        for screen in self.screens(f"{texts} without {without!r}"):
            if all(text in screen for text in texts) and not (without and without in screen):
                return screen

    def wait_for_ruff(self):
        """Helix now and then sends a document before `initialized`, and ruff's server ends at that."""
        log, restarts = self._repo.home / ".cache/helix/helix.log", 0
        for screen in self.screens("ruff's diagnostic"):
            if "● 1  1 sel" in screen:
                return
            if "Language server exited" in screen and log.read_text().count("expected initialized") > restarts:
                restarts += 1
                self.press(":lsp-restart ruff", "Enter")

    def escape(self, text):
        self.press("Escape")
        self.shows(without=text)

    def choose(self, action):
        self.press("Space", "a")
        rows = self.shows(action, "Ruff: Fix all").splitlines()
        row = next(number for number, text in enumerate(rows) if action in text)
        first = next(number for number, text in enumerate(rows) if "Ruff: Fix all" in text)
        self.press(*["Down"] * (row - first), "Enter")


@pytest.fixture
def helix(repo, install):
    install("hx", "tmux")
    folder = repo.home / ".config/helix"
    folder.mkdir(parents=True)
    (folder / "languages.toml").write_bytes((EDITORS / "helix/languages.toml").read_bytes())
    (folder / "config.toml").write_text("[editor]\nauto-completion = false\nlsp.auto-signature-help = false\n")
    terminal = Terminal(repo)
    terminal.tmux("new", "-d", "-x", "140", "-y", "40", "hx", "ship.py")
    yield terminal
    terminal.tmux("kill-server", status=None)


def test_helix_beside_ruff(repo, helix):
    helix.wait_for_ruff()
    helix.press("ge", "o", "C-u", "print(1)")
    helix.shows("print(1)")
    helix.escape(" INS ")
    helix.press("gs")
    helix.shows("Use the logger.", "● 1 ● 1")
    helix.press("Space", "d")
    assert helix.shows("2/2", "imported but unused", "NO-PRINT").count("imported but unused") == 1
    helix.escape("2/2")

    helix.choose("Replace with")
    helix.shows("log(1)", without="Use the logger.")

    helix.press("5G", "gs", "Space", "k")
    helix.shows("Why: Ship for free above 50 euros", "Decision: ADR-001 Money is counted in cents")
    helix.escape("Why: Ship")
    helix.choose("Why is this here?")
    helix.shows("## Ship for free above 50 euros")
    helix.press("/ship.py:5", "Enter", "gd")
    helix.shows("def shipping", without="## Ship for free")

    helix.choose("Record why this is here")
    helix.shows("Saving records it.")
    helix.press("i", "Marketing set the limit")
    helix.shows("Marketing set the limit")
    helix.escape(" INS ")
    helix.press(":wbc", "Enter")
    helix.shows("Recorded why ship.py:5 is there.")
    assert repo.why("ship.py")[5] == "Marketing set the limit"

    helix.press("gl", "gd")
    helix.shows("# Money is counted in cents")
