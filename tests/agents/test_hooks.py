import json
import os
import select
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from filelock import FileLock

from ctx_ls.base.hook_address import socket_folder, socket_path
from tests.claude import Session
from tests.code import CHECK, EXPLOIT, SHIP, SHIPPING
from tests.editor import span, until
from tests.history.test_privacy import made_up
from tests.hooks import Agent, Denied
from tests.sandbox import BIN

AGENTS = ["claude-code", "codex", "gemini"]
CART = "src/cart.py"


def conversation(repo, name):
    """All that an agent is told, step by step."""
    agent = Agent(repo, name)
    told = {"brief": agent.start(), "resumed": agent.start("resume"), "chat": agent.prompt("What is a monad?")}
    told["history"] = agent.prompt("The negative quantity bug is back on invoices")
    told["history again"] = agent.prompt("So why is the negative quantity bug on invoices back?")
    with pytest.raises(Denied) as denial:
        agent.edit(CART, "    return len(items)\n", "    print(sku)\n    return len(items)\n")
    told["denial"] = str(denial.value)
    told["import"] = agent.edit(CART, "def add(items, sku, qty):\n", "import os\ndef add(items, sku, qty):\n")
    told["fault"] = agent.edit(CART, "    return len(items)\n", "    return len(itmes)\n")
    told["guard"] = agent.edit(CART, CHECK, "")
    told["failing"] = agent.shell("python -c 'import missing_module'")
    told["memory"] = agent.prompt("fix that error")
    told["shipping"] = agent.prompt("Looks good, ship it")
    repo.git("checkout", CART)
    return told


@pytest.mark.parametrize("name", AGENTS)
def test_a_conversation_with_the_worker(shop, daemon, name):
    told = conversation(shop, name)
    expected = {
        "brief": ["NO-PRINT (enforced in src/*): Use the logger.", "ADR-001 Money is in cents", EXPLOIT],
        "history": ["<context-revival", EXPLOIT, "✅ success: committed", "ADR-001", "Use integers."],
        "denial": ["src/cart.py:5 [NO-PRINT] Use the logger.", "log.info(sku)"],
        "fault": ["src/cart.py:6 blocking [F821] Undefined name `itmes`"],
        "guard": ["src/cart.py:3, to fix a bug", EXPLOIT],
        "memory": ["import missing_module", "No module named 'missing_module'"],
        "shipping": ["[F401]"],
    }
    assert {step for step, text in told.items() if text} == expected.keys()
    assert [part for step, parts in expected.items() for part in parts if part not in told[step]] == []
    assert "F821" not in told["guard"]


def test_what_a_driving_program_puts_before_a_prompt_triggers_nothing(shop):
    agent, preamble = (
        Agent(shop),
        "<system_instruction>Invoices are in /work. Ship it when done.</system_instruction>\n",
    )
    assert agent.prompt(f"{preamble}What is a monad?") == ""
    assert EXPLOIT in agent.prompt(f"{preamble}The negative quantity bug is back")


def test_without_a_worker_the_answers_are_the_same(shop):
    shop.ctx("check", status=1)
    alone = conversation(shop, "claude-code")
    shop.ctx("check", status=1)
    shop.run("ctxd", "start")
    try:
        assert conversation(shop, "claude-code") == alone
    finally:
        shop.run("ctxd", "stop")


def test_with_a_worker_a_hook_loads_almost_nothing(shop, daemon):
    script = "import sys, ctx_ls.hook as h; assert h._answer('codex', sys.stdin.buffer.read()); print(*sys.modules)"
    loaded = shop.run(sys.executable, "-c", script, stdin=Agent(shop).event("SessionStart")).stdout.split()
    bare = shop.run(sys.executable, "-c", "import sys; print(*sys.modules)").stdout.split()
    assert {*loaded} - {*bare} <= {
        "ctx_ls",
        "ctx_ls.hook",
        "ctx_ls.base",
        "ctx_ls.base.hook_address",
        "_socket",
        "zlib",
    }


def test_each_part_has_an_off_switch(shop, daemon):
    parts = ["brief", "revival", "decisions", "deferred", "memory", "constraints", "findings", "guard"]
    agent = Agent(shop)
    assert agent.start(env={"CTX_HOOKS": "off"}) == ""
    shop.write(shop.home / ".config/ctx-ls/settings.yaml", json.dumps({"hooks": dict.fromkeys(parts, False)}))
    told = [agent.start(), agent.edit(CART, CHECK, "    print(oops)\n"), agent.shell("false")]
    assert [*told, agent.prompt("Fix that error, the negative quantity bug on invoices, and ship it")] == [""] * 4


def test_a_reply_in_another_script_fits_the_cap_in_bytes(shop):
    shop.write("many.py", "".join(f"{'неизвестное_имя_' * 12}{n}\n" for n in range(250)))
    shop.ctx("check", status=1)
    reply = Agent(shop).prompt("any issues?")
    assert "неизвестное" in reply
    assert len(reply.encode()) <= 9000


def test_a_crowded_project_fits_and_counts_what_is_left_out(shop, daemon):
    for number in range(2, 201):
        shop.write(f".context/decisions/{number:04}-x.md", f"# Decision number {number} about the {'long ' * 9}title\n")
    shop.write("many.py", "".join(f"a{n} = id == None\nprint(b{n})\n" for n in range(250)))
    shop.ctx("check", status=1)
    agent = Agent(shop)
    brief, deferred = agent.start(), agent.prompt("any issues?")
    assert len(brief) < 4000
    listed = brief.count("\n- ADR-")
    assert f"and {200 - listed} more" in brief
    assert f"and {250 - brief.count('[F821]')} more" in brief
    assert (len(deferred) < 10_000, "blocking" in deferred.split("\n")[1]) == (True, True)
    assert len(agent.start("compact", env={"MAX_CONTEXT_TOKENS": "200"})) in range(100, 800)


def test_a_freeze_and_a_heredoc_are_denied_but_an_old_violation_is_not(shop, daemon):
    agent = Agent(shop, "codex")
    assert agent.edit(CART, "    return len(items)\n", "    return len(items) + 0\n") == ""
    with pytest.raises(Denied, match="NO-PRINT"):
        agent.shell("cat > src/new.py <<'END'\nprint(1)\nEND")
    shop.write(".context/constraints.yaml", "constraints: [{id: SALE, scope: src/, freeze: true}]")
    with pytest.raises(Denied, match="frozen"):
        agent.edit(CART, "    return len(items) + 0\n", "    return len(items) + 1\n")
    with pytest.raises(Denied, match="frozen"):
        agent.call("apply_patch", {"command": f"*** Begin Patch\n*** Delete File: {CART}\n*** End Patch"}, None)
    assert agent.edit(CART, "    return len(items) + 0\n", "    return len(items)\n") == ""


@pytest.mark.parametrize("name", ["claude-code", "gemini"])
async def test_the_persons_editor_is_seen_and_its_unsaved_file_is_spared_once(shop, start_editor, name):
    editor, agent = await start_editor(shop), Agent(shop, name)
    editor.open(CART)
    editor.change(CART, "# mine\n", span(0, 0))
    await editor.actions(CART, span(1, 0, 3, 4))
    await until(lambda: any(each["selection"] for each in shop.report("live.json")["editors"]))
    assert "src/cart.py open in their editor, with lines 2-4 selected" in agent.prompt("Explain this")
    assert agent.prompt("And more simply") == ""
    with pytest.raises(Denied, match="unsaved changes"):
        agent.edit(CART, "len(items)", "len(items) + 0")
    assert agent.edit(CART, "len(items)", "len(items) + 0").count("unsaved changes") == 1


def test_the_guard_tells_a_removal_from_a_revision(shop):
    raising = 'raise ValueError("quantity must be positive")'
    cases = {
        ('"quantity must be positive"', '"the quantity must not be negative"'): False,
        (CHECK, '    if qty < 1: raise ValueError(\n        "quantity must be positive")\n'): False,
        ("    items.append((sku, qty))\n", ""): False,
        ("qty < 1:", "qty <= 0:"): False,
        ("qty < 1:", "qty < 1:  # and not > 1"): False,
        (raising, "pass"): True,
        (raising, f"pass  # {raising}"): True,
        (CHECK, "".join(f"#{line.strip()}\n" for line in CHECK.splitlines())): True,
        (CHECK, CHECK.replace("    if", "    # if").replace("    raise", "# raise")): True,
        (CHECK, f"/*\n{CHECK}*/\n"): True,
        ("qty < 1:", "qty > 1:"): True,
        ("if qty < 1:", "if not qty < 1:"): True,
    }

    def is_told(old, new):
        shop.git("checkout", CART)
        return EXPLOIT in Agent(shop).edit(CART, old, new, announce=False)

    assert {case: is_told(*case) for case in cases} == cases


def test_the_guard_is_silent_when_a_fix_moves_to_another_file(shop):
    move = f"sed -n 1,3p {CART} > src/checks.py && sed -i 2,3d {CART}"
    assert EXPLOIT not in Agent(shop).shell(move)
    shop.git("checkout", CART)
    assert EXPLOIT in Agent(shop).shell(move.replace("1,3p", "1p").replace("checks", "other"))


@pytest.mark.parametrize("command", [f"rm {CART}", "git rm -q src/*.py", "rm -r src"])
def test_the_guard_sees_a_file_removed(shop, command):
    assert EXPLOIT in Agent(shop).shell(command)


@pytest.mark.parametrize("move", ["mv", "git mv"])
def test_a_moved_file_has_lost_nothing_and_its_old_violations_stay_old(shop, daemon, move):
    agent = Agent(shop)
    assert agent.shell(f"{move} {CART} src/basket.py") == ""
    assert shop.found("check", "src", fields=("file", "code", "is_new")) == [("src/basket.py", "NO-PRINT", False)]
    told = agent.edit("src/basket.py", "len(items)", "len(itmes)")
    assert ("F821" in told, "NO-PRINT" in told) == (True, False)


def test_another_file_in_the_place_of_a_deleted_one_is_new(shop):
    assert "NO-PRINT" in Agent(shop).shell(f"tail -1 {CART} > src/basket.py; rm {CART}")


def test_a_fault_that_is_committed_at_once_is_still_told(shop):
    told = Agent(shop).shell(f"sed -i 's/len(items)/len(itmes)/' {CART} && git commit -qam Count")
    assert ("F821" in told, "NO-PRINT" in told) == (True, False)


@pytest.mark.parametrize("place", [".claude/worktrees/side", "../side"])
def test_an_edit_in_another_worktree_is_judged_there(shop, daemon, place):
    shop.git("worktree", "add", "-q", place)
    agent, cart = Agent(shop), f"{place}/{CART}"
    with pytest.raises(Denied, match="NO-PRINT"):
        agent.edit(cart, "return len(items)", "print(sku)")
    assert "`itmes`" in agent.edit(cart, "len(items)", "len(itmes)")
    assert "`skew`" in agent.shell(f"cd {place} && sed -i 's/(sku, qty)/(skew, qty)/' {CART}")
    agent.common["cwd"] = str(shop.root.parent)
    assert "`qyt`" in agent.edit(CART, "(sku, qty)", "(sku, qyt)")


def test_that_error_is_the_last_real_one(shop):
    agent = Agent(shop, "gemini")
    for command in ("python -c 'import missing_module' 2>&1 | tail -3", "grep nothing ruff.toml", "which nothing"):
        agent.shell(command)
    assert "missing_module" not in Agent(shop).prompt("Fix the error in the README's wording")
    for told in (Agent(shop).prompt("fix that error"), agent.prompt("fix the error in that script")):
        assert ("missing_module" in told, "nothing" in told) == (True, False)


def test_old_findings_are_marked_and_wait_for_a_question(shop):
    shop.write("src/old.py", "same = id == None\n")
    shop.commit()
    agent = Agent(shop)
    agent.edit("src/old.py", "same", "import os\nsame")
    shipping = agent.prompt("Ship it")
    assert ("F401" in shipping, "E711" in shipping) == (True, False)
    assert "warning (not new) [E711]" in agent.prompt("Any problems in old.py?")


def test_the_brief_says_when_rules_may_be_missing(shop):
    shop.write(".context/constraints.yaml", "constraints: [")
    reply = shop.run(BIN / "ctx-hook", "claude-code", stdin=Agent(shop).event("SessionStart"))
    assert "some rules may be missing" in reply.stdout


def test_a_finding_that_comes_back_is_told_again_and_open_ones_are_counted(shop):
    agent, right, wrong = Agent(shop), "len(items)", "len(itmes)"
    for mend in (lambda: agent.edit(CART, wrong, right), lambda: shop.git("checkout", CART)):
        assert "[F821]" in agent.edit(CART, right, wrong)
        assert agent.edit(CART, "def add", "# Adds.\ndef add") == ""
        mend()
    assert "[F821]" in agent.edit(CART, right, wrong)
    assert "[F821]" in agent.prompt("ship it")
    assert agent.prompt("ship it").startswith("Still open, as told before: 1 ctx-ls finding (1 blocking).")
    agent.edit(CART, wrong, right)
    assert agent.prompt("ship it") == ""


def test_the_guard_sees_sed_and_a_reversal_but_not_ones_own_work(shop, daemon):
    assert EXPLOIT in Agent(shop).shell(f"sed -i '/qty < 1/,+1d' {CART}")
    shop.write("pay.py", "def half(cents):\n    return cents / 2\n")
    session = Session(shop).ask("Follow ADR-001 in the payment code").edit("pay.py", "cents / 2", "cents // 2")
    shop.ctx("import")
    assert Agent(shop, session=session).edit("pay.py", "//", "/") == ""
    shop.write("pay.py", "def half(cents):\n    return cents // 2\n")
    assert "to carry out ADR-001" in Agent(shop).edit("pay.py", "//", "/")


async def test_a_person_who_deletes_a_fix_gets_a_quiet_note(shop, start_editor):
    editor = await start_editor(shop)
    editor.open(CART)
    editor.change(CART, "", span(1, 0, 3, 0))
    (note,) = [each for each in await editor.diagnostics(CART) if each.code == "intent-guard"]
    assert (note.range.start.line, note.severity, EXPLOIT in note.message) == (1, 3, True)
    editor.change(CART, CHECK, span(1, 0))
    assert "intent-guard" not in await editor.codes(CART)


def test_a_scripts_edit_gets_its_prompt_once_the_log_shows_the_turn(shop):
    session = Session(shop).ask("Explain the cart")
    agent = Agent(shop, session=session)
    agent.prompt(SHIP)
    agent.shell(f"python - <<'END'\nopen('src/cart.py', 'a').write({SHIPPING!r})\nEND")
    assert shop.why(CART)[9] is None
    assert b"STANDARD_RATE +" not in shop.stored_bytes()
    session.ask(SHIP, timestamp=json.loads(session.log.read_text())["timestamp"].replace("Z", "1Z"))
    spans = shop.json("blame", f"{CART}:9-12")
    assert [(each["evidence"], spans["intents"][each["intent"]]["prompt"]) for each in spans["files"][0]["ranges"]] == [
        ("inferred", SHIP)
    ]


@pytest.mark.parametrize(
    "command",
    [
        "git show other:ship.py > ship.py",
        "cp ../theirs.py ship.py",
        "ruff check --select I --fix --no-cache ship.py",
        "sleep 0; touch ship.py",
    ],
)
async def test_what_git_a_formatter_or_the_person_changes_is_not_the_agents(shop, start_editor, open_project, command):
    theirs = "import sys\nimport os\n" + SHIPPING
    shop.write("../theirs.py", theirs)
    shop.git("checkout", "-qb", "other")
    shop.write("ship.py", theirs)
    shop.commit()
    shop.git("checkout", "-q", "main")
    shop.write("ship.py", theirs if "ruff" in command else "")
    session = Session(shop).ask(SHIP)
    agent, editor = Agent(shop, session=session), await start_editor(shop)
    editor.open("ship.py")
    await until(lambda: "ship.py" in json.dumps(shop.report("live.json")))
    fields = {"tool_name": "Bash", "tool_input": {"command": command}}
    agent.hook("PreToolUse", **fields)
    shop.run("bash", "-c", command)
    if "touch" in command:
        editor.save("ship.py", theirs)
        await until(lambda: open_project(shop).editors.saved_since("ship.py", 0))
    agent.hook("PostToolUse", **fields)
    session.reply("Done.")
    assert set(shop.why("ship.py").values()) == {None}


def test_a_script_that_names_no_file_is_still_checked_and_its_secrets_are_not_kept(shop):
    token = "ghp_" + made_up(36)
    shop.write("../gen.sh", f"echo 'x = oops' > made.py; echo 'error: bad {token}' >&2; exit 3")
    agent = Agent(shop)
    assert "made.py:1 blocking [F821]" in agent.shell(f"TOKEN={token} sh ../gen.sh")
    assert "exited with 3" in Agent(shop).prompt("why did that fail?")
    assert token.encode() not in shop.stored_bytes()


def test_it_is_no_fault_that_another_process_is_capturing(shop):
    Session(shop).ask(SHIP).write("ship.py", SHIPPING)
    with FileLock(shop.root / ".git/ctx/locks/capture.lock"):
        assert EXPLOIT in Agent(shop).edit(CART, CHECK, "")


def test_it_is_no_fault_that_another_process_is_indexing(shop):
    Session(shop).ask(SHIP).write("ship.py", SHIPPING)
    with closing(sqlite3.connect(shop.root / ".context/.ctxd/index-1.db")) as busy:
        busy.execute("BEGIN IMMEDIATE")
        assert EXPLOIT in Agent(shop).edit(CART, CHECK, "")
    assert SHIP in shop.prompts()


def test_twenty_hooks_at_once_with_the_index_locked(shop, daemon):
    session = Session(shop).ask(SHIP)
    agent = Agent(shop, session=session)
    agent.prompt(SHIP)
    index = sqlite3.connect(shop.root / ".context/.ctxd/index-1.db", isolation_level=None)
    index.execute("BEGIN IMMEDIATE")
    with ThreadPoolExecutor(20) as pool:
        told = list(
            pool.map(lambda n: agent.shell(f"awk 'BEGIN {{ print \"total = oops + {n}\" }}' > f{n}.py"), range(20))
        )
    index.close()
    assert "blocking [F821]" in "".join(told)
    session.reply("Done.")
    assert len(shop.json("log", "--limit", "1")["intents"][0]["files"]) == 20


@pytest.mark.parametrize(
    "event", ["", "[1]", '{"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": 7}']
)
def test_bad_input_blocks_nothing(shop, event):
    result = shop.run(BIN / "ctx-hook", "claude-code", "--nonsense", stdin=event)
    assert (result.stdout, result.stderr) == ("", "")
    assert ("not a JSON object" in shop.run("ctxd", "doctor").stdout) == ("hook" not in event)


def test_a_worker_that_hangs_is_passed_over(shop, daemon):
    process = json.loads(shop.run("ctxd", "status", "--json").stdout)["worker"]["pid"]
    os.kill(process, signal.SIGSTOP)
    try:
        assert "NO-PRINT" in Agent(shop).start()
    finally:
        os.kill(process, signal.SIGCONT)


def test_a_worker_that_dies_with_the_event_unread_is_passed_over(shop, monkeypatch):
    def greet_and_die():
        with listener.accept()[0] as connection:
            connection.sendall(b"1 ctxd")
            # Its end is sent last; a close with bytes unread then resets the connection.
            ended = select.poll()
            ended.register(connection, select.POLLRDHUP)
            ended.poll(30_000)

    monkeypatch.setenv("HOME", str(shop.home))
    os.makedirs(socket_folder(), 0o700, exist_ok=True)
    with socket.create_server(path := socket_path(str(shop.root)), family=socket.AF_UNIX) as listener:
        threading.Thread(target=greet_and_die, daemon=True).start()
        try:
            assert "NO-PRINT" in Agent(shop).start()
        finally:
            os.unlink(path)


def test_the_real_clients_events_are_understood_and_leave_the_tree_clean(shop, daemon, samples):
    for name in AGENTS:
        for line in (samples / f"agents/{name}/hook-inputs.jsonl").read_text().splitlines():
            event = line.replace("/tmp/shop", str(shop.root / "src"))
            subprocess.run(
                [BIN / "ctx-hook", name], input=event.encode(), env=shop.env, check=True, capture_output=True
            )
    assert (Agent(shop).faults(), shop.git("status", "--porcelain")) == ("", "")
