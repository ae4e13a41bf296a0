"""Real VS Code (code-server, in Chromium) with the packaged extension, and a person's hands on it."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import pytest
from filelock import FileLock

from tests.browser import OWN_NETWORK, PATIENCE_MS, browser_page, expect, program, require_namespaces

EXTENSION = Path(__file__).parents[2] / "vscode-extension"
# In a network of its own, any port is free.
HOST = "127.0.0.1:8931"
SETTINGS = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.welcomePage.walkthroughs.openOnInstall": False,
    "workbench.reduceMotion": "on",
    # A preview or a terminal takes the focus whenever it has loaded.
    "workbench.quickOpen.closeOnFocusLost": False,
    "security.workspace.trust.startupPrompt": "never",
    # It comes late, and would move what is being clicked.
    "security.workspace.trust.banner": "never",
    "chat.disableAIFeatures": True,
    "files.autoSave": "off",
    "git.enabled": False,
    "typescript.disableAutomaticTypeAcquisition": True,
    "typescript.tsserver.useSyntaxServer": "never",
    "terminal.integrated.gpuAcceleration": "off",
    # On a slow machine, a resting mouse would open these over what is to be clicked.
    "workbench.hover.delay": 10_000_000,
    "editor.hover.enabled": "off",
    "breadcrumbs.enabled": False,
    "editor.stickyScroll.enabled": False,
    "editor.occurrencesHighlight": "off",
    "editor.wordBasedSuggestions": "off",
    "markdown.validate.enabled": False,
    "task.autoDetect": "off",
    "editor.minimap.enabled": False,
    "editor.quickSuggestions": {"other": "off"},
    # These would depend on whether the language's grammar has loaded.
    "editor.autoClosingBrackets": "never",
    "editor.autoClosingQuotes": "never",
    "editor.cursorBlinking": "solid",
}


def eventually(condition, seconds=PATIENCE_MS / 1000):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"never came true: line {condition.__code__.co_firstlineno}"
        time.sleep(0.1)
    return value


def packaged(repo):
    if not (EXTENSION / "node_modules").is_dir():
        pytest.skip("run `npm ci` in vscode-extension/")
    npm, package = program("npm"), repo.home / "ctx-ls.vsix"
    path = os.pathsep.join([*(str(Path(program(name)).parent) for name in ("node", "npm", "uv")), repo.env["PATH"]])
    environment = {"PATH": path, "npm_config_update_notifier": "false"}
    environment |= {"UV_NO_BUILD_ISOLATION": "1", "UV_PYTHON": sys.executable}
    # Tests that run side by side build in the same folder.
    with FileLock(EXTENSION / "node_modules/.packaging.lock"):
        repo.run(*OWN_NETWORK, npm, "run", "package", "--", "--out", package, cwd=EXTENSION, env=environment)
    return package


@contextmanager
def vscode(repo, **page_options):
    """The server is not on its PATH: see `Workbench.install_server`."""
    launcher, ip, nsenter = Path(program("code-server")).resolve(), program("ip"), program("nsenter")
    require_namespaces()
    data, log = repo.home / "vscode", repo.home / "vscode.log"
    repo.write(data / "User/settings.json", json.dumps(SETTINGS))
    command = [launcher, "--user-data-dir", data, "--extensions-dir", data / "extensions"]
    # Sockets go in TMPDIR, and a scratch folder's path is too long for one.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as short, log.open("w") as output:
        path = os.pathsep.join([str(launcher.parent), *repo.env["PATH"].split(os.pathsep)[1:]])
        environment = repo.env | {"PATH": path, "TMPDIR": short, "EXTENSIONS_GALLERY": "{}"}
        repo.run(*OWN_NETWORK, *command, "--install-extension", packaged(repo), env=environment)
        command += ["--bind-addr", HOST, "--auth", "none", "--session-socket", f"{short}/session"]
        command += ["--disable-telemetry", "--disable-update-check", "--disable-proxy"]
        # When its first process dies, a process namespace takes all the others along.
        inside = [*OWN_NETWORK, "--pid", "--mount-proc", "--kill-child", "sh", "-c", '"$0" link set lo up && "$@"', ip]
        server = subprocess.Popen([*inside, *command], env=environment, stdout=output, stderr=output, cwd=repo.home)
        try:
            eventually(lambda: "HTTP server listening" in log.read_text() or server.poll() is not None)
            assert server.poll() is None, log.read_text()
            network = [nsenter, f"--target={server.pid}", "--user", "--net", "--preserve-credentials"]
            permissions = ["clipboard-read", "clipboard-write"]
            with browser_page(repo.home, network=network, permissions=permissions, **page_options) as page:
                try:
                    yield Workbench(page, repo)
                except BaseException:
                    page.screenshot(path=repo.home / "failure.png")
                    print(f"The screen is in {repo.home / 'failure.png'}")
                    raise
        finally:
            server.kill()
            server.wait()


class Workbench:
    def __init__(self, page, repo):
        self.page, self.repo, self.keys = page, repo, page.keyboard
        self.status = page.locator('[id="ctx-ls.ctx-ls.status"]')
        self.editor = page.locator(".editor-group-container .monaco-editor").first
        self.caret = self.editor.locator(".native-edit-context")
        self.tab = page.locator(".editor-group-container.active .tab.active")
        self.picker = page.locator(".quick-input-widget")
        self.query = self.picker.locator("input[type=text]")
        self.choices = self.picker.locator(".monaco-list-row:visible")
        self.panel = page.locator(".part.panel")
        self.position = page.locator("#status\\.editor\\.selection")
        self.dialog = page.locator(".monaco-dialog-box")
        self.notices = page.locator(".notifications-toasts")

    def start(self, file):
        payload = json.dumps([["openFile", f"vscode-remote://{HOST}{self.repo.root / file}"]])
        self.page.goto(f"http://{HOST}/?folder={quote(str(self.repo.root))}&payload={quote(payload)}")

    def reload(self):
        # While the address names a file to open, VS Code restores no editors.
        self.page.evaluate("history.replaceState(null, '', location.href.split('&payload')[0])")
        with self.page.expect_navigation():
            self.run("Developer: Reload Window")

    def install_server(self, program):
        """As `uv tool install` does."""
        link = self.repo.home / ".local/bin/ctx-ls"
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(program)

    def configure(self, settings):
        """Replaces the workspace's settings."""
        self.open(".vscode/settings.json")
        self.page.evaluate("text => navigator.clipboard.writeText(text)", json.dumps(settings))
        self.caret.press("Control+A")
        self.caret.press("Control+V")
        expect(self.line(json.dumps(settings))).to_be_visible()
        self.save()

    def run(self, title):
        self._choose("F1", f">{title}", title)

    def open(self, name):
        self._choose("Control+P", str(self.repo.root / name), Path(name).name)
        # The tab is drawn before the editor has the file.
        expect(self.tab).to_contain_text(Path(name).name)
        expect(self.editor).to_have_attribute("data-uri", re.compile(f"/{re.escape(name)}$"))
        expect(self.caret).to_be_focused()

    def _choose(self, key, query, label):
        expect(self.picker).to_be_hidden()
        self.keys.press(key)
        self.query.fill(query)
        expect(self.choices.and_(self.picker.locator(".focused"))).to_contain_text(label)
        self.query.press("Enter")

    def pick(self, label):
        self.choices.filter(has_text=label).first.click()

    def answer(self, question, text):
        expect(self.picker.locator(".quick-input-title:visible")).to_contain_text(question)
        self.query.fill(text)
        self.query.press("Enter")

    def click(self, text):
        """Puts the cursor near the start of the line that holds `text`."""
        self.line(text).click(position={"x": 45, "y": 8})
        expect(self.caret).to_be_focused()

    def append(self, text):
        self.caret.press("Control+End")
        expect(self.caret).to_be_focused()
        self.keys.insert_text(text)

    def save(self):
        is_dirty = re.compile(r"\bdirty\b")
        expect(self.tab).to_have_class(is_dirty)
        self.caret.press("Control+S")
        expect(self.tab).not_to_have_class(is_dirty)

    def close_panel(self):
        expect(self.panel).to_be_visible()
        self.run("View: Toggle Panel Visibility")
        expect(self.panel).to_be_hidden()

    def line(self, text):
        # The editor draws spaces as no-break spaces.
        return self.editor.locator(".view-line", has_text=re.compile(re.escape(text).replace(r"\ ", r"\s")))

    def lens(self, text):
        return self.editor.locator(".codelens-decoration a", has_text=text)

    def hover(self, text, expected):
        self.click(text)
        self.keys.press("Control+K")
        self.keys.press("Control+I")
        shown = self.page.locator(".monaco-editor .monaco-hover:visible", has_text=expected)
        expect(shown).to_be_visible()
        return shown

    def fix(self, title):
        """The bulb changes its icon once it holds a safe fix. A request by key could be cancelled by a diagnostic."""
        self.editor.locator("[class*=lightbulb][class*=fix]:visible").click()
        actions = self.page.locator(".action-widget .monaco-list")
        expect(actions.locator(".monaco-list-row.focused")).to_contain_text(title)
        actions.press("Enter")

    def view(self, title):
        return self.page.locator(".part.sidebar .pane", has=self.page.locator(f'h3.title:text-is("{title}")'))

    def rows(self, title):
        return self.view(title).locator(".monaco-list-row")

    def _webview(self, selector):
        return self.page.locator(selector).last.content_frame.frame_locator("#active-frame").locator("body")

    def preview(self):
        """The page beside the code."""
        return self._webview("iframe.webview.ready:not([src*=webviewView])")

    def prompts(self):
        """The side bar's view of the file's prompts."""
        return self._webview("iframe.webview.ready[src*=webviewView]")

    def close_preview(self):
        groups = self.page.locator(".editor-group-container")
        tab = groups.nth(1).locator(".tab")
        expect(tab).to_have_count(1)
        # An editor beside the preview may have a hover that lies over the tab.
        self.caret.press("Escape")
        tab.click(button="middle")
        expect(groups).to_have_count(1)
        expect(self.caret).to_be_focused()

    def choose_in_dialog(self, words, button):
        self.dialog.filter(has_text=words).get_by_role("button", name=button).click()
