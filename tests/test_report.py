import json
import os
import re
import signal
import stat
import subprocess
import time
from functools import partial
from pathlib import Path

import pytest

from tests.browser import browser_page, expect
from tests.claude import Session
from tests.sandbox import BIN, GIT, is_running

HTML = 'Show </script><img src=x onerror="document.title=1"> & <!-- <b>bold</b> $name on the receipt'
TOTAL = "def total(items):\n    return sum(item.price * item.quantity for item in items)\n"
RECEIPT = '\n\ndef receipt(items):\n    return f"</script><h1>{len(items)} items, {total(items)} cents</h1>"\n'
ODD_PATH = "shop/<b>#1 & 50%+é.py"
DECISION = """\
---
status: accepted
files: ["shop/cart.py"]
---
# Money is counted in <i>cents</i>

Floats **broke** invoices. <script>document.title = 2</script> ![chart](https://example.invalid/chart.png)
[run](javascript:alert(1)), and see [the next one](ADR-002-tax.md).
"""
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def written(repo, *options):
    return Path(repo.json("report", *options)["path"]).read_text()


def block(page, name):
    return json.loads(re.search(f'id="{name}">(.*?)</script>', page)[1])


def test_a_reviewer_browses_a_clone_in_a_real_browser(repo, scratch, home):
    session = Session(repo).ask("Add up the cart in integer cents").write("shop/cart.py", TOTAL).reply("Added total().")
    session.ask(HTML).write("shop/cart.py", TOTAL + RECEIPT)
    session.ask("Tax is 19 percent").write(
        ODD_PATH, "def tax(cents):\n    return cents * 19 // 100 + rounding(cents)\n"
    )
    repo.write("shop/cart.py", TOTAL + RECEIPT + "\n\nLIMIT = 99\n")
    repo.write(".context/decisions/ADR-001-cents.md", DECISION)
    repo.write(".context/decisions/ADR-002-tax.md", "# Tax is rounded down\n")
    for number in range(1200):
        repo.write(f"many/{number % 2}/file{number:04}.txt", "")
    repo.init()
    repo.commit("Add the <cart>")
    clone = repo.clone(scratch / "review", scratch / "reviewer")
    summary = clone.json("report")
    assert (summary["prompts"], summary["files"], summary["uncommitted"]) == (3, 2, 0)
    assert clone.git("status", "--porcelain") == ""

    with browser_page(home) as page:
        faults, requests = [], []
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address := Path(summary["path"]).as_uri())
        main, tree = page.locator("main"), page.locator("#tree")
        expect(page.locator("#unshared")).to_be_hidden()

        tree.get_by_text("cart.py").click()
        assert "".join(main.locator("pre.text").all_text_contents()) == clone.read("shop/cart.py")
        blocks = [main.locator(".block", has_text=text) for text in ("def total", "def receipt", "LIMIT")]
        assert len({each.evaluate("node => getComputedStyle(node).backgroundColor") for each in blocks}) == 3
        blocks[2].click()
        expect(main.locator(".card.plain")).to_contain_text("Add the <cart>")
        blocks[1].click()
        expect(main.locator(".card.chosen .headline")).to_have_text(HTML)
        page.reload()
        main.locator(".card.chosen").get_by_text("The whole prompt").click()
        expect(main.locator("blockquote")).to_have_text(HTML)
        page.go_back()

        main.get_by_text("ADR-001 Money is counted in <i>cents</i>").click()
        expect(main.locator(".record strong")).to_have_text("broke")
        expect(main.locator(".record")).to_contain_text("<script>document.title = 2</script>")
        expect(main.locator("img, script, i, a[href^=javascript]")).to_have_count(0)
        main.get_by_text("the next one").click()
        expect(main.locator("h1")).to_have_text("ADR-002 Tax is rounded down")

        page.get_by_role("link", name="Timeline").click()
        expect(main.locator(".headline")).to_have_text(["Tax is 19 percent", HTML, "Add up the cart in integer cents"])
        main.get_by_label("agent").select_option("Claude Code")
        page.wait_for_url("**agent=Claude+Code")
        expect(main.locator(".headline")).to_have_count(3)

        page.keyboard.press("/")
        page.keyboard.type("<IMG receipt")
        expect(main.locator("mark")).to_have_text(["<img", "receipt"])
        page.get_by_label("Search").fill("50%+")
        main.locator("a.row").click()
        expect(main.locator("h1")).to_have_text(ODD_PATH)

        page.get_by_label("Search").fill("file1199")
        main.locator("a.row").click()
        expect(main).to_contain_text("does not hold its text")
        tree.get_by_label("Also files without a prompt").check()
        expect(tree.locator("[aria-current]")).to_have_text("file1199.txt")
        assert tree.locator("a").count() < 700, "a closed folder is not drawn"
        assert (page.title(), faults) == ("Why: review", [])
        assert {url.partition("#")[0] for url in requests} == {address}

        repo.ctx("init", "--privacy", "local_only", "--yes")
        repo.ctx("log", "The limit is a guess", "--file", "shop/cart.py:9")
        page.goto(Path(repo.json("report", "shop")["path"]).as_uri())
        expect(page.locator("#unshared")).to_contain_text("1 local-only prompt.")
        expect(main.locator(".card", has_text="local only")).to_contain_text("The limit is a guess")


def test_secrets_and_sensitive_files_stay_out_even_in_full_mode(repo):
    key = "-----{} RSA PRIVATE KEY-----"
    key = "\n".join([key.format("BEGIN"), "MIIEowIBAAKCAQEA7bq9x2LmZk1vYc0sTq8RrN4uWd5HjP3eGf6A", key.format("END")])
    code = f'TOKEN = "{TOKEN}"\nKEY = """{key}"""\nCUSTOMER = "ACME-4711"\n{TOTAL}'
    repo.write(".context/project.yaml", "privacy: {mode: full, patterns: ['ACME-\\d+'], sensitive_paths: [payroll/]}")
    repo.write(".context/decisions/ADR-001.md", f"# Rotate {TOKEN}\n\n## Decision\nUse {TOKEN}\n")
    session = Session(repo).ask(f"Log in with {TOKEN}").write("shop/pay.py", code).write(".env", "COLOUR=mauve\n")
    session.write("payroll/rates.py", "def rate(grade):\n    return grade * 1234567 + bonus(grade)\n")
    (repo.root / "notes.txt").symlink_to(".env")
    (repo.root / ".context/decisions/ADR-002.md").symlink_to("../../.env")
    repo.init("--privacy", "full")
    repo.commit(f"Use {TOKEN}")
    repo.write("diary.txt", "Untracked, and no agent's work\n")
    for places in ([], [".env", "payroll/rates.py", "notes.txt", "shop"]):
        page = written(repo, *places)
        for hidden in (TOKEN, "MIIEow", "ACME-4711", "mauve", "1234567", "payroll", "diary", str(repo.root)):
            assert hidden not in page
        assert block(page, "source-0")["text"].split("\n")[5:] == TOTAL.splitlines(), "lines keep their numbers"
        assert block(page, "index")["about"]["sensitive"] == (2 if places else 3)

    repo.write(".context/project.yaml", "privacy: [")
    assert "say what a report must hide" in repo.ctx("report", status=2).stderr


def test_it_says_which_prompts_are_not_shared_and_can_leave_them_out(repo):
    session = Session(repo).ask("Add up the cart").write("cart.py", TOTAL)
    repo.init()
    repo.commit()
    session.ask("Print a receipt").write("cart.py", TOTAL + RECEIPT).ask("Is my manager right about this?").reply("No.")
    repo.ctx("import")
    repo.ctx("init", "--privacy", "local_only", "--yes")
    session.ask("Hack the tax in").write("tax.py", "def tax(cents):\n    return cents * 19 // 100 + rounding(cents)\n")
    assert "1 local-only prompt and 1 uncommitted prompt" in repo.ctx("report").stderr
    page = written(repo)
    assert {each["request"]: each["sharing"] for each in block(page, "index")["intents"]} == {
        "Add up the cart": "committed",
        "Print a receipt": "uncommitted",
        "Hack the tax in": "local_only",
    }
    shared = written(repo, "--shared-only")
    assert "Add up the cart" in shared
    assert not re.search("Print a receipt|Hack the tax|tax.py", shared)
    assert block(shared, "index")["about"]["withheld"] == 2
    assert "Add up the cart" not in written(repo, "tax.py")


def test_a_committed_prompt_does_not_bring_along_what_was_said_in_private(repo):
    session = Session(repo).ask("go on").write("cart.py", TOTAL)
    repo.init()
    repo.commit("wip")
    repo.ctx("init", "--privacy", "local_only", "--yes")
    session.write("escape.py", RECEIPT).reply("The total of each item's price and quantity hides the kickback.")
    assert "kickback" in written(repo)
    shared = written(repo, "--shared-only")
    assert [each["request"] for each in block(shared, "index")["intents"]] == ["go on"]
    assert not re.search("kickback|escape.py", shared)


def test_a_quick_report_has_only_files_with_prompts_and_its_cache_follows_every_change(repo):
    def requests():
        index = block(written(repo, "--quick"), "index")
        asked = {each["id"]: each["request"] for each in index["intents"]}
        return {file["path"]: sorted(map(asked.get, file["owned"])) for file in index["files"] if "source" in file}

    session = Session(repo).ask("Add up the cart").write("cart.py", TOTAL)
    repo.write("by_hand.py", "LIMIT = 99\n")
    repo.init()
    repo.commit()
    assert requests() == requests() == {"cart.py": ["Add up the cart"]}
    session.ask("Print a receipt").write("cart.py", TOTAL + RECEIPT)
    assert requests() == {"cart.py": ["Add up the cart", "Print a receipt"]}
    repo.ctx("redact", repo.json("search", "receipt")["intents"][0]["id"], "--yes")
    repo.git("mv", "cart.py", "basket.py")
    repo.commit()
    assert requests() == {"basket.py": ["Add up the cart"]}


def test_it_shows_progress_and_says_what_it_had_no_room_for(repo):
    repo.write("old.py", TOTAL)
    repo.commit()
    repo.write("new.py", RECEIPT)
    repo.commit()
    prelude = (
        "import ctx_ls.cli.terminal as terminal, ctx_ls.report.contents as contents\n"
        "terminal._SECONDS_BETWEEN_LINES, contents._MAX_TEXT = 0, -1"
    )
    told = repo.ctx("report", prelude=prelude).stderr
    assert "Matching lines with prompts: 1 of 2" in told
    assert "Reading each file's history: 2 of 2" in told
    assert "only names 2 files" in told


def test_where_it_is_written(repo):
    repo.write("cart.py", TOTAL)
    repo.commit()
    default = Path(repo.json("report")["path"])
    assert not default.is_relative_to(repo.root)
    assert stat.S_IMODE(default.stat().st_mode) == 0o600
    assert repo.git("status", "--porcelain") == ""

    opener = repo.write(repo.home / "browser", '#!/bin/sh\necho "$1" > "$HOME/opened"\n')
    opener.chmod(0o755)
    assert "ctx init" in repo.ctx("report", "--output", "why.html", "--open", env={"BROWSER": str(opener)}).stdout
    assert (repo.home / "opened").read_text().strip() == (repo.root / "why.html").as_uri()


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["-o", "."], "not a regular file"), (["-o", "no/why.html"], "does not exist"), (["gone.py"], "does not exist")],
)
def test_bad_arguments(repo, options, cause):
    assert cause in repo.ctx("report", *options, status=2).stderr


@pytest.mark.parametrize("child", ["ctx_ls.worker.child_pool", "a_module_that_is_missing"])
def test_child_processes_write_the_same_page_and_a_failed_one_costs_only_time(repo, child):
    def page(prelude):
        for cache in [*repo.root.glob(".context/.ctxd/report-owners-*"), *repo.root.glob(".context/.ctxd/origins-*")]:
            cache.unlink()
        repo.ctx("report", "--output", repo.home / "page.html", prelude=prelude)
        text = (repo.home / "page.html").read_text()
        return re.sub(r'"made":"[^"]*"', "", text)

    Session(repo).ask("Add up the cart").write("cart.py", TOTAL).ask("Print a receipt").write("receipt.py", RECEIPT)
    repo.write("by_hand.py", "LIMIT = 99\n")
    repo.init()
    repo.commit("Sell things")
    prelude = (
        "import ctx_ls.queries.owners as owners, ctx_ls.report.contents as contents, ctx_ls.worker.child_pool as pool\n"
        f"owners.MANY_FILES = contents.MANY_FILES = 2; pool.__name__ = {child!r}\n"
    )
    if child.startswith("ctx_ls"):
        prelude += "owners._runs = None"  # Only a child can match lines now.
    shared = page(prelude)
    assert "Print a receipt" in shared
    assert shared == page("")


def test_ctrl_c_ends_a_report_without_waiting_for_its_children_and_leaves_nothing(repo):
    session = Session(repo).ask("Add up the carts")
    for number in range(40):
        session.write(f"cart{number}.py", TOTAL.replace("total", f"total{number}"))
    repo.init()
    repo.commit()
    for file in repo.root.glob("cart*.py"):
        file.write_text(f"{file.read_text()}# Changed.\n")
    repo.commit()
    # This git never ends a comparison, so the children never answer.
    waiting, git = repo.home / "waiting", repo.home / "bin/git"
    git.parent.mkdir()
    waiting.touch()
    hang = f"echo $PPID >> {waiting}; while kill -0 $PPID; do sleep 0.1; done"
    git.write_text(f'#!/bin/sh\ncase "$*" in *diff-tree*) {hang};; *) exec {GIT} "$@";; esac\n')
    git.chmod(0o755)
    env = repo.env | {"PATH": f"{git.parent}:{repo.env['PATH']}"}
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    options = {"cwd": repo.root, "env": env, "stderr": subprocess.PIPE, "text": True, "preexec_fn": heed_ctrl_c}
    with subprocess.Popen([BIN / "ctx", "report"], **options) as report:
        while report.poll() is None and len(waiting.read_text().split()) < min(2, os.cpu_count()):
            time.sleep(0.05)
        report.send_signal(signal.SIGINT)
        assert "Traceback" not in report.communicate(timeout=60)[1]
    assert report.returncode == 130
    assert not any(is_running(int(child)) for child in waiting.read_text().split())
    assert list((repo.home / "tmp").iterdir()) == []
