"""The project that VS Code is tested on."""

import time

from tests.claude import Session
from tests.sandbox import Repo

CODES = "Add percentage discount codes. Keep amounts in integer cents."
MISTYPED = "Checkout crashes when a customer mistypes a discount code"
MARKUP = "Ship <img src=x> for **free** above 50 euros $(bug) [now](command:ctx-ls.restart)"
DISCOUNT = '''\
CODES = {"WELCOME10": 10, "VIP25": 25}


def apply_code(cents, code):
    """Return the amount after the discount."""
    percent = CODES[code]
    return cents - cents * percent // 100
'''
SHIPPING = "\n\ndef shipping(cents):\n    return 0 if cents >= 5000 else 490\n"
BY_HAND = "\n\ndef deposit(bottles):\n    return bottles * 25 + crate_fee(bottles)\n\n\ncrate_fee = abs\n"
DECISION = "---\nstatus: accepted\nfiles: [discount.py]\n---\n# Money is counted in cents\n\nFloats broke invoices.\n"


def cloned_shop(repo):
    """A clone of a colleague's work, with their prompts. Its new owner has agreed to nothing."""
    origin = Repo(repo.root.parent / "origin", repo.home.parent / "colleague")
    session = Session(origin, clock=time.time() - 9 * 86400)
    session.ask(CODES).write("discount.py", DISCOUNT).reply("Added apply_code(). It rounds the discount down.")
    session.clock += 4 * 86400
    session.ask(MISTYPED).edit("discount.py", "CODES[code]", "CODES.get(code.upper(), 0)")
    session.reply("Unknown codes now give no discount, and letter case is ignored.")
    session.clock += 2 * 86400
    session.ask(MARKUP).edit("discount.py", "// 100\n", "// 100\n" + SHIPPING)
    origin.write("discount.py", origin.read("discount.py") + BY_HAND)
    origin.write("cart.ts", "export const limit: number = 99;\n")
    origin.write(".context/decisions/ADR-001-cents.md", DECISION)
    origin.init()
    origin.commit("Add discount codes")
    repo.git("pull", "-q", origin.root, "main")
    return repo
