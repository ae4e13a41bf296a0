"""git-ai's notes and Agent Trace records."""

import json
import shutil
import time

from ctx_ls.base.clock import to_iso
from tests.claude import Session
from tests.code import BY_HAND, LEVY, SHIP, SHIPPING, TAX, lines_of


def note(repo, lines, **details):
    body = json.dumps({"schema_version": "authorship/3.0.0", "prompts": {}, **details})
    repo.git("notes", "--ref=ai", "add", "-F", "-", stdin=f"{lines}\n---\n{body}\n")


def session(id, **more):
    return {
        "agent_id": {"tool": "claude", "id": id, "model": "some-model"},
        "human_author": "dev <a@b.invalid>",
        **more,
    }


async def test_a_note_names_the_agent_after_the_file_has_moved_on(repo, start_editor):
    repo.write("my shop.py", SHIPPING + BY_HAND + TAX)
    repo.commit("Add the shop")
    keys = {"sessions": {"s_1": session("one")}, "humans": {"h_1": {"author": "dev"}}}
    note(repo, '"my shop.py"\n  s_1::t_1 1-4,9\n  h_1 5-7', **keys)
    repo.git("mv", "my shop.py", "shop.py")
    repo.write("shop.py", f"import ledger\n{repo.read('shop.py')}")
    repo.commit()
    repo.git("notes", "--ref=ai", "add", "-m", "not a note of theirs")
    agents = repo.why("shop.py", "agent")
    assert [line for line in agents if agents[line] == "claude-code"] == [2, 3, 4, 5, 10]
    editor = await start_editor(repo)
    editor.open("shop.py")
    hover = await editor.hover("shop.py", 2)
    assert all(words in hover for words in ("no prompt was recorded", "dev with Claude Code", "git-ai", "Add the shop"))
    assert not (repo.root / ".context").exists()


def test_an_old_note_gives_a_prompt_only_where_it_is_certain(repo):
    def turn(prompt, code):
        return [{"type": "user", "text": prompt}, {"type": "tool_use", "name": "Write", "input": {"content": code}}]

    repo.write("shop.py", SHIPPING + BY_HAND + TAX)
    repo.commit()
    messages = [*turn(SHIP, SHIPPING), *turn(LEVY, TAX)]
    note(repo, "shop.py\n  abc1234 1-10", prompts={"abc1234": session("one", messages=messages)})
    assert [repo.why("shop.py")[line] for line in (1, 5, 9)] == [SHIP, "", LEVY]


def test_a_note_is_joined_to_a_session_with_one_request(repo):
    one, several = Session(repo).ask(SHIP).ask("commit this"), Session(repo).ask(LEVY).ask("Add refunds to orders")
    repo.write("shop.py", SHIPPING + TAX)
    repo.commit(at=time.time() + 2)
    note(repo, "shop.py\n  s_1::t_1 1-4\n  s_2::t_1 5-7", sessions={"s_1": session(one.id), "s_2": session(several.id)})
    repo.init()
    assert [repo.why("shop.py")[line] for line in (1, 5)] == [SHIP, ""]


def test_an_export_can_be_imported_elsewhere_and_adds_nothing_here(repo, scratch):
    repo.write("shop.py", BY_HAND)
    talk = Session(repo).ask(SHIP).write("shop.py", BY_HAND + SHIPPING).reply("Free from 50.")
    talk.ask(LEVY).ask("yes").write("shop.py", BY_HAND + SHIPPING + TAX)
    head = repo.commit()
    repo.init()
    trace = repo.json("export")
    assert (trace["version"], trace["vcs"], len(trace["id"])) == ("0.1.0", {"type": "git", "revision": head}, 36)
    assert [(each["contributor"], each["ranges"]) for each in trace["files"][0]["conversations"]] in (
        pairs := [({"type": "ai"}, [{"start_line": a, "end_line": b}]) for a, b in ((4, 7), (8, 10))],
        pairs[::-1],
    )
    file = repo.write(scratch / "trace.json", json.dumps(trace, indent=2))
    assert repo.json("import", "--agent-trace", file)["edits"] == 0
    clone = repo.clone(scratch / "clone", scratch / "other")
    clone.init()
    for edits in (2, 0):
        assert clone.json("import", "--agent-trace", file)["edits"] == edits
    clone.write("shop.py", TAX + SHIPPING + BY_HAND)
    assert [lines_of(clone, "shop.py", code) for code in (BY_HAND, SHIPPING, TAX)] == [{None}, {SHIP}, {"yes"}]
    assert (clone.why("shop.py", "request")[1], clone.why("shop.py", "reason")[4]) == (LEVY, "Free from 50.")


def test_the_reference_implementations_records(repo, scratch):
    def trace(id, path, first, last, revision):
        conversation = {"url": "file:///home/dev/chat.jsonl", "contributor": {"type": "ai"}}
        conversation["ranges"] = [{"start_line": first, "end_line": last}]
        fields = {"version": "1.0", "id": id, "timestamp": to_iso(time.time()), "tool": {"name": "cursor"}}
        files = [{"path": path, "conversations": [conversation]}]
        return json.dumps(fields | {"vcs": {"type": "git", "revision": revision}, "files": files})

    repo.write("shop.py", BY_HAND)
    before = repo.commit()
    repo.write("shop.py", BY_HAND + TAX)
    repo.commit()
    places = [("shop.py", 3, 6, before), (".shell-history", 1, 1, before), ("/etc/passwd", 1, 1, before)]
    records = [trace(str(number), *place) for number, place in enumerate([*places, ("shop.py", 1, 2, "0" * 40)])]
    repo.write(".agent-trace/traces.jsonl", "\ufeff" + "\r\n".join([*records, '{"version": "1.']))
    said = repo.init().stderr
    assert "1 damaged record" in said
    assert "revision is not in this clone" in said
    assert list(repo.why("shop.py", "agent").values()) == [None] * 3 + ["cursor"] * 3
    assert b"/home/dev" not in repo.stored_bytes()
    shutil.copy(repo.root / "shop.py", scratch / "wrong.json")
    assert "holds no Agent Trace record" in repo.ctx("import", "--agent-trace", scratch / "wrong.json", status=2).stderr
