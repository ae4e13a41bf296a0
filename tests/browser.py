"""Real Chromium, driven by Playwright, in a network namespace that has no way out."""

import shlex
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests.conftest import OUTER_PATH

OWN_NETWORK = ["unshare", "--map-root-user", "--net"]
PATIENCE_MS = 90_000


def program(*names):
    for name in names:
        if found := shutil.which(name, path=OUTER_PATH):
            return found
    pytest.skip(f"{names[0]} is not on PATH (see docs/development.md)")


def require_namespaces():
    program("unshare")
    if subprocess.run([*OWN_NETWORK, "true"], capture_output=True).returncode:
        pytest.skip("this user may not create a network namespace")


@contextmanager
def browser_page(home, *, network=OWN_NETWORK, **options):
    """`network` is a command prefix. Playwright talks to the browser through pipes, which cross namespaces."""
    api = pytest.importorskip("playwright.sync_api")
    require_namespaces()
    launcher = home / "chromium"
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join([*network, program("chromium", "chromium-browser")])} "$@"\n')
    launcher.chmod(0o755)
    api.expect.set_options(timeout=PATIENCE_MS)
    with api.sync_playwright() as playwright:
        # Its sockets go in TMPDIR, and a scratch folder's path is too long for one.
        environment = {"HOME": str(home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
        without_gpu = ["--disable-gpu", "--disable-software-rasterizer"]
        browser = playwright.chromium.launch(executable_path=launcher, env=environment, args=without_gpu)
        page = browser.new_page(**{"viewport": {"width": 1280, "height": 800}} | options)
        page.set_default_timeout(PATIENCE_MS)
        yield page
        browser.close()


def expect(locator):
    return pytest.importorskip("playwright.sync_api").expect(locator)
