"""What every reader must do, tried on small logs in each agent's format."""

import json
from functools import partial

import pytest

from ctx_ls.agents.opencode.wording import as_typed
from ctx_ls.agents.pi.logs import PiSession
from ctx_ls.agents.registry import agent_named
from ctx_ls.history.capture.backlog import conversations_by_agent
from tests.code import LEVY, SHIP, SHIPPING, TAX, lines_of
from tests.editor import until
from tests.history import log_writers as write
from tests.history.log_writers import Turn

SHIPPED, LEVIED = Turn(SHIP, "ship.py", SHIPPING), Turn(LEVY, "tax.py", TAX)


@pytest.fixture
def shop(repo, open_project):
    """The files are written, and capture is agreed to. `shop.owners()` reads the logs and gives each file's prompts."""
    repo.write("ship.py", SHIPPING)
    repo.write("tax.py", TAX)
    repo.init()
    repo.project = project = open_project(repo)

    def owners():
        project.importer.capture(project.importer.unread_logs(), live=True)
        return lines_of(repo, "ship.py", SHIPPING), lines_of(repo, "tax.py", TAX)

    repo.owners = owners
    return repo


@pytest.mark.parametrize("log", write.DATABASES + write.FILES)
def test_only_an_edit_that_succeeded_explains_lines(shop, log):
    log(shop, [SHIPPED, LEVIED._replace(ok=False)])
    assert shop.owners() == ({SHIP}, {None})
    assert shop.prompts() == ([SHIP] if log is write.windsurf else [SHIP, LEVY])
    assert list(conversations_by_agent([shop.root]).values()) == [1]


@pytest.mark.parametrize(
    ("log", "subagent"),
    [
        (write.opencode, {"session": "child", "parent": "one"}),
        (write.qwen_code, {"path": "subagents/one/agent-a.jsonl"}),
        (write.kimi_code, {"agent": "agent-0"}),
        (write.cline, {"agent": "helper"}),
        (write.vibe, {"session": "child-1"}),
        (write.droid, {"session": "helper"}),
    ],
)
def test_a_subagents_work_goes_to_the_prompt_that_delegated_it(shop, log, subagent):
    log(shop, [SHIPPED])
    log(shop, [LEVIED], **subagent)
    assert shop.owners() == ({SHIP}, {SHIP})
    assert shop.prompts() == [SHIP]


def test_a_subagents_edit_does_not_get_the_words_of_a_later_turn(shop):
    write.opencode(shop, [SHIPPED])
    with write.connect(write.opencode(shop, [LEVIED], session="child", parent="one")) as db:
        now, said = write.ms(), {"type": "text", "text": "The weather report is ready."}
        message = {"role": "assistant", "time": {"created": now}}
        write.insert(db, "message", id="m", session_id="one", time_created=now, data=message)
        write.insert(db, "part", id="p", message_id="m", session_id="one", time_updated=now, data=said)
    assert shop.owners() == ({SHIP}, {SHIP})
    assert shop.project.index.remark("narration", shop.project.index.edits("tax.py")[0].id) is None


def test_a_scheduled_turn_has_no_prompt(shop):
    earlier = write.qwen_code(shop, [SHIPPED]).read_text()
    log = write.qwen_code(shop, [LEVIED], subtype="cron", provenance="system")
    log.write_text(earlier + log.read_text())
    assert shop.owners() == ({SHIP}, {None})


def test_a_session_in_another_folder_counts_only_if_it_changed_a_file_here(shop):
    write.opencode(shop, [Turn("Plan my holiday", "../trip.md", "Rome"), SHIPPED], cwd=shop.home)
    assert shop.owners() == ({SHIP}, {None})
    assert shop.prompts() == [SHIP]


def test_an_answer_on_another_branch_does_not_continue_the_last_request(shop):
    log = write.pi(shop, [SHIPPED, LEVIED._replace(prompt="yes, do it")])
    log.write_text(log.read_text().replace('"parentId": "e2"', '"parentId": null'))
    shop.owners()
    assert [each["request"] for each in shop.json("log")["intents"] if each["prompt"] == "yes, do it"] != [SHIP]


def test_a_locked_or_half_written_database_loses_nothing(shop):
    path = write.opencode(shop, [SHIPPED])
    with write.connect(path) as db:
        write.insert(db, "credential", secret="hunter2-in-the-database")
        db.execute("BEGIN EXCLUSIVE")
        assert "database is locked" in shop.ctx("log").stderr
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    assert shop.prompts() == []
    path.write_bytes(whole)
    assert shop.owners() == ({SHIP}, {None})
    assert path.read_bytes() == whole
    assert b"hunter2" not in shop.stored_bytes()


async def test_logs_are_followed_live(shop, start_editor):
    def captured(prompt):
        return prompt in (shop.root / ".git/ctx/journal.jsonl").read_text()

    path = write.opencode(shop, [SHIPPED])
    write.vibe(shop, [])
    shop.owners()
    await start_editor(shop)
    # While a connection is open, new rows are only in the write-ahead log.
    with write.connect(path) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("SELECT * FROM session").fetchall()
        write.opencode(shop, [LEVIED], session="later")
        await until(partial(captured, LEVY))
    write.vibe(shop, [Turn("Round the fee to whole cents", "fee.py", "FEE = 1\n")])
    await until(partial(captured, "Round the fee"))


def test_a_log_in_an_unknown_format_is_reported_once_and_read_when_it_is_known(shop, monkeypatch):
    write.pi(shop, [SHIPPED], version=9)
    write.kimi_code(shop, [LEVIED], version="2.0")
    write.cline(shop, [LEVIED], version=2)
    write.vibe(shop, [LEVIED], version="v2")
    write.droid(shop, [LEVIED], version=3)
    with write.connect(write.opencode(shop, [])) as db:
        db.executescript("DROP TABLE session; CREATE TABLE session_v3(id)")
    with write.connect(write.crush(shop, [LEVIED])) as db:
        db.execute("ALTER TABLE sessions RENAME TO threads")
    assert shop.ctx("log").stderr == ""
    assert shop.owners() == ({None}, {None})
    checks = json.loads(shop.run("ctxd", "doctor", "--json", status=None).stdout)["checks"]
    skipped = [each["message"] for each in checks if each["area"] == "logs" and each["status"] == "problem"]
    assert len(skipped) == 7
    assert sum("1 pi log in an unknown format (9)" in message for message in skipped) == 1
    assert shop.project.importer.unread_logs() == {}
    monkeypatch.setattr(PiSession, "formats", (*PiSession.formats, "9"))
    assert shop.owners() == ({SHIP}, {None})
    assert len(shop.project.importer.skipped_logs()) == 6


def test_a_long_conversation_is_not_hashed_again_at_each_change(shop):
    turns = [Turn(f"Add the table of region {n}", f"r{n}.py", f"RATE = {n}\n") for n in range(6)]
    write.continue_dev(shop, [SHIPPED, *turns])
    assert shop.owners() == ({SHIP}, {None})
    write.continue_dev(shop, [SHIPPED._replace(path="tax.py", code=TAX), *turns, Turn("Next region", "x.py", "X = 1")])
    assert shop.owners() == ({SHIP}, {None})
    assert shop.prompts() == [SHIP, *(turn.prompt for turn in turns), "Next region"]


def replace_in_kimi(shop, old, new, *, read=None, ago=0):
    log = write.kimi_code(shop, [SHIPPED])
    *start, call, result = map(json.loads, log.read_text().splitlines())
    steps = [("Read", {}, read)] * bool(read) + [("Edit", {"old_string": old, "new_string": new}, "")]
    for name, given, output in steps:
        start += [call | {"event": call["event"] | {"name": name, "args": {"path": "fee.py"} | given}}]
        start += [result | {"event": result["event"] | {"result": {"output": output}}}]
    write.lines(shop, log, [record | {"time": record.get("time", 0) - ago * 1000} for record in start])


FEE = "def fee(order):\n    return order.weight * 2 + handling(order)\n"


@pytest.mark.parametrize("known_from", ["a read", "a commit", "a fresh file", None])
def test_an_edit_of_part_of_a_line_explains_the_line_if_its_old_text_is_known(repo, known_from):
    if known_from == "a commit":
        repo.write("fee.py", FEE)
        repo.commit(at=write.ms() / 1000 - 600)
    repo.write("fee.py", FEE.replace("* 2", "* 3"))
    listing = "".join(f"{number}\t{line}\n" for number, line in enumerate(FEE.splitlines(), 1))
    ago = 0 if known_from == "a fresh file" else 300
    replace_in_kimi(repo, "* 2", "* 3", read=listing if known_from == "a read" else None, ago=ago)
    repo.init()
    assert repo.why("fee.py") == {1: None, 2: SHIP if known_from else None}


def test_a_search_block_may_hold_part_of_a_line(repo):
    repo.write("fee.py", FEE.replace("* 2", "* 3"))
    log = write.vibe_2(repo, [Turn(SHIP, "fee.py", "* 3\n")])
    log.write_text(log.read_text().replace("pass", "* 2"))
    repo.init()
    assert repo.why("fee.py") == {1: None, 2: SHIP}


@pytest.mark.parametrize(
    ("stored", "typed"),
    [('"say \\"hi\\"\nnow"', 'say "hi"\nnow'), ('"one"', '"one"'), ('"a b" or "c d"', '"a b" or "c d"')],
)
def test_opencodes_quotes_are_removed_but_not_a_persons(stored, typed):
    assert as_typed(stored) == typed


@pytest.mark.parametrize(
    ("agent", "sent", "typed"),
    [
        ("pi", '<skill name="fix" location="/s">\nBe brief.\n</skill>\n\nthe fee', "/skill:fix the fee"),
        ("pi", f'<file name="/a.py">\nx = 1\n</file>\n{SHIP}', SHIP),
        ("cline", f'<user_input mode="act"><mode_notice>Act now.</mode_notice>\n{SHIP}</user_input>', SHIP),
        ("qwen-code", f"{SHIP}\n<qwen:user-prompt-submit-context>\nRules\n</qwen:user-prompt-submit-context>", SHIP),
    ],
)
def test_wrappers_are_removed(agent, sent, typed):
    assert agent_named(agent).wording.read(sent).text == typed
