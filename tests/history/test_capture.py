"""Which prompts are captured, for which repository, and with whose consent."""

import io
import json
import os
import random
import subprocess
import time
from pathlib import PureWindowsPath

import pytest

from ctx_ls.agents.common.log_reader import mentions
from tests.claude import Session
from tests.code import BY_HAND, LEVY, SHIP, SHIPPING, TAX, lines_of
from tests.sandbox import BIN, Repo


def test_a_request_a_plan_and_then_yes(repo):
    session = Session(repo).ask(SHIP).write("ship.py", SHIPPING)
    session.ask(LEVY).reply("I would look the rate up in a table. Shall I?")
    session.ask("yes, do it").write("tax.py", TAX).reply("All tests pass. Rates now come from one table.")
    plan = "# Plan: Refunds\n\n## Context\n\nSupport reverses orders by hand.\n\n## Steps\n\n1. Write it."
    session.ask(f"Implement the following plan:\n\n{plan}", planContent=plan).write("refund.py", BY_HAND)
    repo.init()
    assert set(repo.why("ship.py").values()) == {SHIP}
    fields = [repo.why("tax.py", field)[1] for field in ("prompt", "request", "reason")]
    assert fields == ["yes, do it", LEVY, "Rates now come from one table."]
    assert repo.why("refund.py", "request")[1] == "Refunds. Support reverses orders by hand."


def test_a_log_and_two_forks_imported_twice(repo):
    session = Session(repo).ask(SHIP).write("ship.py", SHIPPING)
    session.fork().ask(LEVY).write("tax.py", TAX)
    session.fork().ask("Add refunds")
    repo.init()
    files = repo.shared_files()
    (repo.root / ".git/ctx/capture-1.db").unlink()
    assert repo.json("import") == {"prompts": 0, "edits": 0, "published": []}
    assert repo.prompts() == [SHIP, LEVY, "Add refunds"]
    assert repo.shared_files() == files


def test_a_turn_added_to_a_huge_log_is_read_and_stored_alone(repo, open_project):
    def bytes_read():
        with open("/proc/self/io") as counters:
            return int(counters.readline().split()[1])

    session = Session(repo).ask(SHIP).write("ship.py", SHIPPING)
    for _ in range(70):
        session.result(session.call("Read", file_path="big.txt"), "x" * 1_000_000)
    repo.init()
    repo.commit()
    journal = repo.root / ".git/ctx/journal.jsonl"
    importer, size = open_project(repo).importer, journal.stat().st_size
    session.ask(LEVY).write("tax.py", TAX)
    before = bytes_read() if os.path.exists("/proc/self/io") else None
    assert importer.capture(importer.unread_logs()).prompts == 1
    assert before is None or bytes_read() - before < 7_000_000
    assert journal.stat().st_size - size < 1000


def test_a_large_import_that_two_processes_share(repo):
    for number in range(4):
        session = Session(repo).ask(f"Shipping for shop {number}").write(f"ship{number}.py", SHIPPING)
        session.result(session.call("Read", file_path="big.txt"), "x" * 9_000_000)
    summary = repo.json("init", "--import-history", "--yes")
    assert (summary["prompts"], summary["edits"], len(summary["published"])) == (4, 4, 4)


def test_subagents_and_failed_edits(repo):
    session = Session(repo).ask(SHIP)
    helper = session.subagent("Write the shipping module")
    session.ask(LEVY)
    helper.write("ship.py", SHIPPING)
    refused = (
        "The user doesn't want to proceed with this tool use. It was rejected; the user said:\nUse a table instead"
    )
    session.result(session.call("Write", file_path=str(repo.root / "tax.py"), content=TAX), refused, error=True)
    repo.write("tax.py", TAX)
    repo.init()
    assert set(repo.why("ship.py").values()) == {SHIP}
    assert set(repo.why("tax.py").values()) == {None}
    assert repo.prompts() == [SHIP, LEVY, "Use a table instead"]


@pytest.mark.parametrize(
    ("command", "lines"),
    [
        (f"cat >> pay.py <<'EOF'\n{TAX}EOF", [5, 6, 7]),
        (f"mkdir -p lib && cd lib && tee -a ../pay.py > /dev/null <<EOF\n{TAX}EOF", [5, 6, 7]),
        ("sed -i 's/LIMIT = 20/LIMIT = 50/' pay.py", [1]),
        ("echo 'CURRENCY = EURO' >> pay.py", [5]),
        ("sed -i 's/LIMIT = 20/LIMIT = 50/' pay.py && false", []),
        ("sed 's/LIMIT = 20/LIMIT = 50/' pay.py", []),
    ],
)
def test_shell_edits_are_marked_as_inferred(repo, command, lines):
    repo.write("pay.py", f"LIMIT = 20\n{BY_HAND}")
    Session(repo).ask(LEVY).shell(command)
    repo.init()
    assert [number for number, evidence in repo.why("pay.py").items() if evidence] == lines
    assert {span["evidence"] for span in repo.json("blame", "pay.py")["files"][0]["ranges"]} <= {"inferred"}


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("<command-name>/clear</command-name>", {}),
        ("<local-command-stdout>ok</local-command-stdout>", {}),
        ("<bash-input>ls</bash-input>", {}),
        ("[Request interrupted by user]", {}),
        ("<task-notification>done</task-notification>", {"promptSource": "system"}),
        ("Summary of the work so far", {"isCompactSummary": True}),
        ("You are a careful reviewer", {"isMeta": True}),
        ("Find the callers", {"isSidechain": True}),
    ],
)
def test_what_no_one_typed_is_no_prompt(repo, text, fields):
    blocks = [{"type": "text", "text": each} for each in ("<ide_opened_file>a.py</ide_opened_file>", SHIP)]
    Session(repo).ask(blocks).ask(text, **fields)
    repo.init()
    assert repo.prompts() == [SHIP]


def test_a_log_with_a_byte_order_mark_crlf_and_a_torn_end(repo):
    session = Session(repo).ask(SHIP).write("ship.py", SHIPPING).ask(LEVY)
    whole = b"\xef\xbb\xbf" + session.log.read_bytes().replace(b"\n", b"\r\n")
    session.log.write_bytes(whole[:-40])
    assert repo.init().stderr.count("is torn") == 1
    assert "is torn" not in repo.ctx("import").stderr
    assert repo.prompts() == [SHIP]
    session.log.write_bytes(whole)
    assert repo.prompts() == [SHIP, LEVY]


def test_edits_after_a_damaged_prompt_get_no_prompt(repo):
    session = Session(repo).ask(SHIP).write("ship.py", SHIPPING).ask(LEVY).write("tax.py", TAX)
    session.log.write_text(session.log.read_text().replace(LEVY, '"'))
    assert "1 damaged line" in repo.init().stderr
    assert (repo.why("ship.py")[1], repo.why("tax.py")[1]) == (SHIP, None)


def test_a_clone_shows_its_records_and_captures_nothing_of_mine(repo, scratch):
    Session(repo).ask(SHIP).write("ship.py", SHIPPING)
    repo.init("--privacy", "full")
    repo.commit()
    clone = repo.clone(scratch / "clone", scratch / "mine")
    Session(clone).ask(LEVY).write("tax.py", TAX)
    assert clone.prompts() == [SHIP]
    assert set(clone.why("ship.py").values()) == {SHIP}
    assert LEVY.encode() not in clone.stored_bytes()
    assert clone.git("status", "--porcelain") == "?? tax.py"
    assert clone.json("init", "--yes")["privacy"] == "redacted"


def test_consent_needs_a_yes_and_covers_the_past_only_on_request(repo):
    session = Session(repo).ask(SHIP).write("ship.py", SHIPPING)
    assert "--yes" in repo.ctx("init", "--import-history", status=2).stderr
    assert not (repo.root / ".context").exists()
    assert repo.json("init")["capturing"] is False
    assert repo.prompts() == []
    said = repo.ctx("init", "--yes").stdout
    assert "shared with everyone" in said
    assert "--privacy local_only" in said
    session.ask(LEVY)
    assert repo.prompts() == [LEVY]
    repo.ctx("import")
    assert repo.prompts() == [SHIP, LEVY]


def test_a_start_in_a_subfolder_uses_the_one_store(repo):
    web = repo.write("packages/web/.keep", "").parent
    Session(repo, cwd=web).ask(SHIP).write("ship.py", SHIPPING)
    repo.ctx("init", "--import-history", "--yes", cwd=web)
    assert [path.parent for path in repo.root.rglob(".context")] == [repo.root]
    assert repo.json("blame", "ship.py", cwd=web)["files"][0]["path"] == "packages/web/ship.py"
    assert lines_of(repo, "packages/web/ship.py", SHIPPING) == {SHIP}


@pytest.mark.parametrize("git", [True, False])
def test_folders_with_like_names_are_separate(scratch, home, git):
    repos = [Repo(scratch / name, home, git=git) for name in ("one/app", "two/app", "one/app-2", "one-app")]
    for number, repo in enumerate(repos):
        Session(repo).ask(f"Shipping for shop {number}").write("ship.py", SHIPPING)
    for number, repo in enumerate(repos):
        repo.init()
        assert repo.prompts() == [f"Shipping for shop {number}"]


def test_one_conversation_edits_two_repositories(repo, scratch, home):
    other = Repo(scratch / "billing", home)
    Session(repo).ask(SHIP).write("ship.py", SHIPPING).ask(LEVY).write(other.root / "tax.py", TAX)
    files = []
    for each in (repo, other):
        each.init()
        files.append({intent["prompt"]: intent["files"] for intent in each.json("log")["intents"]})
    assert files == [{SHIP: ["ship.py"], LEVY: []}, {LEVY: ["tax.py"]}]
    assert LEVY.encode() not in repo.shared_files()[0].read_bytes()


@pytest.mark.parametrize("spelling", [r"C:\Users\a b\my_app.v2", r"c:\Users\a b\my_app.v2", "C:/Users/a b/my_app.v2"])
def test_the_logs_of_a_windows_project_are_found(spelling):
    log = io.BytesIO(json.dumps({"cwd": spelling}).encode())
    assert mentions(log, [PureWindowsPath(r"C:\Users\a b\my_app.v2")], 0)
    assert not mentions(log, [PureWindowsPath(r"C:\Users\a b\my-app-v2")], 0)


def test_a_project_with_an_odd_name_and_one_that_moved(scratch, home):
    repo = Repo(scratch / "a b/café_x.v2", home)
    Session(repo).ask(SHIP).write("ship.py", SHIPPING)
    moved = Repo(repo.root.rename(scratch / "moved"), home)
    assert "--from" in moved.init().stdout
    moved.ctx("import", "--from", repo.root)
    assert set(moved.why("ship.py").values()) == {SHIP}


def test_many_processes_at_once_store_each_record_once(repo):
    repo.init()
    for number in range(12):
        Session(repo).ask(f"Shipping for shop {number}").write(f"ship{number}.py", SHIPPING)
    commands = [["import"], ["log", "Note {}"], ["search", "shop"], ["rebuild-index"]] * 3
    running = [
        subprocess.Popen([BIN / "ctx", *(word.format(n) for word in words)], cwd=repo.root, env=repo.env, stdout=-3)
        for n, words in enumerate(commands)
    ]
    assert [process.wait() for process in running] == [0] * 12
    assert len(repo.prompts()) == 15
    for files in (repo.shared_files(), [repo.root / ".git/ctx/journal.jsonl"]):
        ids = [json.loads(line)["id"] for file in files for line in file.read_text().splitlines()]
        assert len(ids) == len(set(ids)) == 27


def test_a_note_on_lines_and_on_a_file(repo):
    repo.write("pay.py", f"{BY_HAND}\n\n{TAX}")
    repo.commit(at=time.time() - 3600)
    repo.init()
    repo.ctx("log", "Finance wants every reversal booked", "--file", "pay.py:2")
    assert [number for number, why in repo.why("pay.py").items() if why] == [2]
    repo.ctx("log", "Payment helpers", "--file", "pay.py")
    assert [repo.why("pay.py")[line] for line in (1, 2)] == ["Payment helpers", "Finance wants every reversal booked"]
    assert {span["evidence"] for span in repo.json("blame", "pay.py")["files"][0]["ranges"]} == {"manual"}
    assert "has no line 99" in repo.ctx("log", "Why", "--file", "pay.py:99", status=2).stderr


def test_an_agent_that_deletes_its_logs_is_changed_only_on_request(repo, home):
    Session(repo).ask(SHIP)
    original = '{\n\t"theme": "dark",\n\t"cleanupPeriodDays": 14\n}\n'
    claude = repo.write(home / ".claude/settings.json", original)
    gemini = repo.write(home / ".gemini/settings.json", '{ // mine\n"general": {}}')
    (home / ".gemini/tmp").mkdir()
    warned = repo.init().stderr
    assert "Claude Code deletes its logs after 14 days" in warned
    assert "Gemini CLI deletes its logs after 30 days" in warned
    assert claude.read_text() == original
    claude.chmod(0o666)  # more than the usual umask lets a new file have
    repo.ctx("keep-logs", "claude-code")
    assert claude.stat().st_mode & 0o777 == 0o666
    assert claude.read_text() == original.replace("14", "99999")
    assert "general.sessionRetention.enabled to false" in repo.ctx("keep-logs", status=2).stderr
    assert "// mine" in gemini.read_text()
    gemini.write_text('{"general": {"vimMode": true}}')
    repo.ctx("keep-logs")
    assert json.loads(gemini.read_text()) == {"general": {"vimMode": True, "sessionRetention": {"enabled": False}}}
    assert "deletes" not in repo.init().stderr


def test_a_command_with_nothing_to_capture_imports_no_heavy_library(repo):
    session = Session(repo).ask(SHIP).write("ship.py", SHIPPING)
    repo.init()
    repo.ctx("log")
    loaded = repo.run(BIN / "ctx", "blame", "ship.py", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert SHIP in loaded.stdout
    assert not any(f" {name}\n" in loaded.stderr for name in ("pydantic", "rich", "ruamel.yaml"))
    session.ask(LEVY).write("tax.py", TAX)
    assert repo.why("tax.py")[1] == LEVY


def test_one_line_after_an_edit_elsewhere_is_what_the_whole_file_gives(repo, open_project):
    session = Session(repo).ask("Start").write("a.py", "# The end.\n")
    for number in range(30):
        session.ask(f"Add part {number}").edit(
            "a.py", "# The end.\n", f"{TAX.replace('100', str(number))}\n# The end.\n"
        )
    repo.init()
    project, rng, text = open_project(repo), random.Random(1), repo.read("a.py")
    project.index.refresh()
    for _ in range(25):
        project.blame.origins("a.py", text)
        lines = text.splitlines(keepends=True)
        at = rng.randrange(len(lines))
        lines[at : at + rng.randrange(3)] = ["mine = 1\n"] * rng.randrange(3)
        line, edited = rng.randrange(len(lines)), "".join(lines)
        assert (
            project.blame.origins_in("a.py", edited, range(line, line + 3))
            == project.blame.origins("a.py", edited)[line : line + 3]
        )
