"""A person's first minutes: no server, no store, and conversations in their agent's logs."""

import sys
import sysconfig
import time
from importlib.metadata import requires

from packaging.requirements import Requirement

from tests.browser import expect, program
from tests.claude import Session

SHIP = "Ship for free above 50 euros"
SHIPPING = "FREE_FROM = 5000\n\n\ndef shipping(cents):\n    return 0 if cents >= FREE_FROM else 490\n"


def before_the_first_run(repo):
    Session(repo, clock=time.time() - 3 * 86400).ask(SHIP).write("ship.py", SHIPPING)
    Session(repo).ask("Why is the build slow?").reply("It has no cache.")
    repo.write("tax.py", "RATE = 19\n")
    repo.commit("Charge tax at the standard rate")
    # The real uv installs the real wheel. There is no network, so the libraries are those of the tests.
    (repo.home / ".local/bin").mkdir(parents=True)
    (repo.home / ".local/bin/uv").symlink_to(program("uv"))
    left_out = "".join(f"{Requirement(each).name}; sys_platform == 'none'\n" for each in requires("ctx-ls"))
    repo.env |= {
        "UV_OVERRIDE": str(repo.write(repo.home / "overrides.txt", left_out)),
        "UV_OFFLINE": "1",
        "UV_PYTHON": sys.executable,
        "PYTHONPATH": sysconfig.get_path("purelib"),
    }


def an_offer_leads_to_a_line_with_its_prompt(code):
    repo = code.repo
    expect(code.status).to_contain_text("not installed")
    # A notification slides away after a while, but stays in their list.
    notice = code.page.locator(".notification-list-item")
    code.run("Notifications: Show Notifications")
    offer = notice.filter(has_text="2 conversations found for this repository")
    offer.get_by_role("button", name="Install", exact=True).click()
    expect(code.dialog).to_contain_text("Your prompts stay on this machine")
    assert (repo.home / ".local/bin/ctx-ls").resolve().is_relative_to(repo.home)
    assert not (repo.root / ".context").exists() and SHIP.encode() not in repo.stored_bytes()
    code.choose_in_dialog("past ones included", "Private")
    expect(code.tab).to_contain_text("ship.py")
    expect(notice.filter(has_text=f"ship.py:1 was written for “{SHIP}”").first).to_be_attached()
    expect(offer).to_have_count(0)
    code.run("Notifications: Clear All Notifications")
    assert repo.why("ship.py")[1] == SHIP and not repo.shared_files()
