"""What `ctx init` proposes, who hears of it, and how a person rules on it."""

import json
import os
import subprocess

import pytest

from ctx_ls.briefing.lock.file import LOCK_FILE
from ctx_ls.knowledge.bootstrap.documented_terms import meanings_in
from ctx_ls.knowledge.scan.imported import import_line
from ctx_ls.knowledge.scan.main_code import MainCode
from ctx_ls.knowledge.scan.manifests import Package
from tests.agents.test_mcp import connected
from tests.hooks import Agent
from tests.knowledge.test_summaries import GLOSSARY, RULES
from tests.sandbox import BIN

NAMES = ["ADR-001", "PCI-DSS", "NO-REQUESTS", "Basket"]
# Each proposal's own words, which stand in no source file that a pack might quote.
WORDS = ("Use HTTPX instead", "Never store or log card", "Replace requests with httpx", "Basket: What", "term: Basket")


def waiting(repo):
    return {each["name"]: each["evidence"] for each in repo.json("proposals")["proposals"]}


async def test_a_proposal_earns_nothing_and_reaches_no_one_until_accepted(shop, open_project):
    async def heard():
        shop.ctx("sync")
        texts = [shop.read(path) for path in (LOCK_FILE, "CLAUDE.md", ".context/decisions/_index.yaml")]
        texts += [Agent(shop).start(), Agent(shop).prompt("Call it with httpx, as in ADR-001")]
        texts += [shop.json("pack", "pay with httpx")["text"], json.dumps(await call("get_project_context"))]
        for tool, name in (
            ("search_decisions", "query"),
            ("get_relevant_context", "query"),
            ("ask_history", "question"),
        ):
            texts.append(json.dumps(await call(tool, **{name: "Why httpx instead of requests?"})))
        return [any(word in text for word in WORDS) for text in texts]

    def points():
        checks = {each["name"]: each["points"] for each in shop.json("score")["checks"]}
        return [
            checks[name] for name in ("Decisions", "Decisions tied to code", "Constraints", "Enforcement", "Glossary")
        ]

    proposed = shop.json("init", "--yes")["proposed"]
    assert proposed == {"decisions": NAMES[:1], "constraints": NAMES[1:3], "terms": NAMES[3:]}
    commit = f"commit {shop.git('rev-parse', 'HEAD^')[:10]}"
    assert waiting(shop) == {
        "ADR-001": [commit, "src/pay.py:2"],
        "PCI-DSS": ["src/pay.py:1 imports Stripe"],
        "NO-REQUESTS": [f"{commit} replaced it"],
        "Basket": ["src/basket.py:1"],
    }
    (decision,) = shop.json("decisions")["decisions"]
    assert (decision["status"], decision["inferred"]) == ("proposed", True)
    assert "We need time-outs" in shop.read(decision["path"])
    shop.write("src/new.py", "import requests\n\nrequests.get('a', timeout=1)\n")
    project = open_project(shop)
    async with connected(shop) as (_, call):
        assert await heard() == [False] * 10
        assert (points(), shop.found("check", "src/new.py")) == ([0] * 5, [])
        assert (project.decisions.cited_in("# ADR-001"), project.glossary.lookup("Basket")) == ([], None)

        assert shop.json("proposals", "accept", "--all") == {"accepted": NAMES, "rejected": []}
        shop.ctx("lock", "--check")
        assert await heard() == [True] * 10
        assert (points(), shop.found("check", "src/new.py")) == ([5, 10, 10, 5, 2], [("src/new.py", 1, "NO-REQUESTS")])
        assert project.decisions.cited_in("# ADR-001") and project.glossary.lookup("Basket")


def test_a_verdict_changes_one_entry_and_keeps_peoples_comments(shop):
    assert "Evidence: src/pay.py:1 imports Stripe" in shop.ctx("init", "--yes").stdout
    rules = shop.read(RULES).replace("  technical:", "\n  # Ours.\n  technical:").replace("\n", "\r\n")
    shop.write(RULES, rules)
    shop.write(GLOSSARY, "SKU: {definition: One size., status: Proposed}\nLot: A delivery.\n")
    assert "No proposal is called Lot" in shop.ctx("proposals", "accept", "SKU", "Lot", status=2).stderr
    assert "names or --all" in shop.ctx("proposals", "reject", status=2).stderr
    shop.ctx("proposals", "reject", "pci-dss", "SKU")
    assert shop.read(RULES) == rules[: rules.index("    - id: PCI")] + rules[rules.index("\r\n  # Ours") :]
    assert shop.read(GLOSSARY) == "Lot: A delivery.\n"

    keyboard, terminal = os.openpty()
    os.write(keyboard, b"d\n\n")
    command = [BIN / "ctx", "proposals", "accept"]
    subprocess.run(command, cwd=shop.root, stdin=terminal, stderr=terminal, check=True, timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert (list(waiting(shop)), shop.json("decisions")["decisions"]) == (["NO-REQUESTS"], [])


def test_nothing_comes_from_beside_the_main_code(repo):
    def package(path, *needs, **more):
        repo.write(path, json.dumps({"name": path, "dependencies": dict.fromkeys(needs, "1")} | more))

    package("package.json", "react", "express", "stripe", "hono", packageManager="pnpm@9")
    package("web/package.json", peerDependencies={"vue": "3"}, peerDependenciesMeta={"vue": {"optional": True}})
    package("early/poc/package.json", "koa")
    package("services/router/package.json", "fastify", description="Mock routing service")
    repo.write("yarn.lock", "")
    repo.write("src/app.ts", "import { Hono } from 'hono'\n// No GDPR data here.\n" + "export const a = 1\n" * 100)
    for path in ("src/table.ts", "src/more.ts", "web/page.ts"):
        repo.write(path, "import rows from './striped'\nconst link = 'https://example.com/GDPR'\n")
    for folder in ("early/poc", "services/router", "src/mocks", "examples/a", "tests", "third_party/b"):
        repo.write(f"{folder}/a.ts", "import express from 'express'\nimport Stripe from 'stripe'\n// Kept for GDPR.\n")
        repo.write(f"{folder}/compose.yml", "services:\n  db:\n    image: mysql:8\n")
        repo.write(f"{folder}/glossary.md", "- **Rows**: The lines of a striped table.\n")
    for path in ("early/poc/migrations/00{}_a.sql", "docs/migrations/00{}_a.md", "src/migrations/{}.0.0.ts"):
        repo.write(path.format(1), "")
        repo.write(path.format(2), "")
    repo.write("plugin/pom.xml", "<project><artifactId>plugin</artifactId></project>")
    repo.write("pyproject.toml", '[project]\nname = "docs"\ndescription = "Builds the manual"\n')
    repo.write("plugin/A.java", "class A {}\n")
    repo.commit("Start")
    repo.write("early/poc/yarn.lock", "")
    repo.commit("Switch to yarn")
    assert repo.json("init", "--yes")["proposed"] == {"decisions": [], "constraints": [], "terms": []}
    about, stack = map(repo.json("scan").get, ("project", "stack"))
    assert "description" not in about
    assert [stack.get(key) for key in ("package_manager", "framework", "database")] == [
        ["pnpm"],
        ["Hono", "React"],
        None,
    ]


def test_the_glossary_holds_only_the_projects_own_words(repo):
    comments = {
        "Voucher": "A promise of money off a later purchase.",
        "Request": "A question that a customer has sent to us.",
        "VoucherManager": "The one place where vouchers are made and spent.",
        "Parcel": "A thin wrapper around the carrier's own numbers.",
        "Refund": "Sends money back to the card that paid.",
        "Coupon": "A coupon with a code and a date on it.",
        "Pallet": "A stack of boxes that the manual never mentions.",
    }
    repo.write("a.py", "".join(f'class {name}:\n    """{text}"""\n' for name, text in comments.items()))
    for path in ("b.py", "c.py"):
        repo.write(path, f"from a import {', '.join(comments)}\ngrace_time = json = 1\n")
    entries = "".join(f"- **{term}**: Something that is explained here.\n" for term in ("Grace time", "JSON", "Unused"))
    prose = "A voucher, a request, a voucher manager, a parcel, a coupon or a refund.\n" * 20
    repo.write("README.md", prose)
    assert repo.json("init", "--yes")["proposed"]["terms"] == ["Voucher"]
    for path in (LOCK_FILE, GLOSSARY):
        (repo.root / path).unlink()
    repo.write("README.md", f"{prose}\n## Glossary\n\n{entries}")
    repo.init()
    assert waiting(repo) == {"Grace time": ["README.md:24"]}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("glossary.md", "# Glossary\n\n## Lot\n\nOne delivery of socks. More.\n"),
        ("glossary.md", "## Lot\n\nSocks come often. A lot is one delivery of socks.\n## Tear\n\nTears can occur."),
        ("glossary.rst", "Glossary\n========\n\n.. glossary::\n\n   Lot\n      One delivery of socks.\n"),
        ("a.md", "## 7. Terminology\r\n| Term | Meaning |\r\n|---|---|\r\n| `Lot` | One delivery of socks. |\r\n"),
        ("a.md", "## Concepts\n\n- **Fast**: It is very quick.\n\nA **Lot** is one delivery of socks.\n"),
        ("a.md", "## Glossary\n\n**Lot:** One delivery of socks.\n\n## Flags\n\n**Quiet:** Say less than usual.\n"),
    ],
)
def test_glossaries_in_every_layout(path, text):
    (found,) = meanings_in(path, text)
    assert (found.term, found.definition.lower().removeprefix("a lot is ")) == ("Lot", "one delivery of socks.")


def test_main_code_is_told_by_names_in_their_place():
    main = """src/sample_rate/a.c src/sandbox/a.rs archive/tar.go app/stories_controller.rb src/integrations/spike/a.py
        src/main/java/com/example/demo/A.java pytest_mock/a.py tools/a.py src/external/a.ts""".split()  # noqa: SIM905
    aside = """00-Preliminary/a.ts proof-of-concept/a.ts apps/mock-api/a.ts src/__fixtures__/a.ts src/api.mock.ts
        deps/a.c pkg/mock_store.go static/jquery-3.js lib/theirs/a.js website/a.js apps/guide/a.js""".split()  # noqa: SIM905
    packages = [
        Package("pip", "pytest-mock", path="pyproject.toml"),
        Package("npm", path="apps/mock-api/package.json"),
        Package("npm", path="website/package.json"),
        Package("npm", development={"vitepress": ""}, path="apps/guide/package.json"),
    ]
    code = MainCode(packages, main + aside, "lib/theirs/** linguist-vendored\r\nsrc/** -linguist-vendored\n")
    assert list(filter(code.holds, main + aside)) == main
    assert MainCode([], ["demo-app/a.py"], "").holds("demo-app/a.py")


def test_an_import_is_found_in_every_language():
    imports = ("from stripe.error import E", "} from '@stripe/stripe-js'", "import com.stripe.Stripe;", "using Stripe;")
    others = ('\t"github.com/stripe/stripe-go/v76"', "Stripe::Charge.create", "use Stripe\\Charge;")
    assert {import_line("Stripe", f"first\r\n{line}\r\n") for line in imports + others} == {2}
    assert import_line("Stripe", "import stripe from './zebra'\nimport pinstripe\n# from stripe\n") is None
