import time

import pytest

from tests.claude import Session
from tests.code import CART, CHECK, EXPLOIT, NO_PRINT


@pytest.fixture
def shop(repo):
    """A project with a rule, a decision, and a bug that a conversation fixed yesterday."""
    repo.write("ruff.toml", 'lint.select = ["F", "E711"]\n')
    repo.write("src/cart.py", CART)
    repo.write(".context/constraints.yaml", NO_PRINT)
    decision = "---\ntriggers: [invoice, rounding]\n---\n# Money is in cents\n\n## Decision\n\nUse integers.\n"
    repo.write(".context/decisions/ADR-001-cents.md", decision)
    repo.commit(at=time.time() - 200_000)
    session = Session(repo, clock=time.time() - 100_000).ask(EXPLOIT)
    session.edit("src/cart.py", "    items.append", f"{CHECK}    items.append").reply("Quantities below 1 now raise.")
    repo.init()
    repo.commit()
    return repo


@pytest.fixture
def daemon(shop):
    shop.run("ctxd", "start")
    yield
    shop.run("ctxd", "stop")
