"""Faults under running servers, and two people's stores meeting."""

import asyncio
import json
import time
from collections import Counter

import pytest

from tests.claude import Session
from tests.code import BY_HAND, LEVY, SHIP, SHIPPING, TAX
from tests.editor import span, until
from tests.hooks import Agent
from tests.sandbox import Repo


def shared_prompts(repo):
    records = [json.loads(line) for path in repo.shared_files() for line in path.read_text().splitlines()]
    return {record["prompt"] for record in records if record["type"] == "intent"}


async def test_the_worker_is_killed_under_two_editors_and_three_agents(repo, start_editor):
    def worker():
        return (json.loads(repo.run("ctxd", "status", "--json").stdout)["worker"] or {}).get("pid")

    repo.write("mine.py", "x = 1\n")
    repo.init()
    first = await start_editor(repo, name="first")
    await until(lambda: worker() == first.process.pid)
    second = await start_editor(repo, name="second")
    for editor in (first, second):
        editor.open("mine.py")
    asked, told = [], {}

    def converse(name):
        session = Session(repo)
        agent = Agent(repo, name, session)
        for turn in range(3):
            path = f"{name}{turn}.py"
            session.ask(prompt := f"Write part {turn} for {name}").write(
                path, f"def part_{turn}(rate):\n    return rate\n"
            )
            asked.append(prompt)
            told[path] = agent.edit(path, "return rate", "return missing")

    agents = asyncio.gather(*(asyncio.to_thread(converse, name) for name in ("claude-code", "codex", "gemini")))
    await until(lambda: told)
    await first.kill()
    await agents
    assert [path for path, text in told.items() if f"{path}:2 blocking [F821]" not in text] == []
    await until(lambda: worker() == second.process.pid and shared_prompts(repo) == set(asked))
    journal = Counter(json.loads(line)["id"] for line in repo.read(".git/ctx/journal.jsonl").splitlines())
    assert (sorted(repo.prompts()), set(journal.values())) == (sorted(asked), {1})
    second.change("mine.py", "y = oops\n", span(1, 0))
    assert "F821" in await second.codes("mine.py")
    await until(lambda: [each["name"] for each in repo.report("live.json")["editors"]] == ["second"])


@pytest.mark.parametrize("lost", [["-wal"], ["-shm"], ["-wal", "-shm"], [""]])
async def test_git_clean_takes_only_part_of_an_open_database(repo, start_editor, lost):
    """As when the server makes the index again while git is still deleting its files."""
    repo.init()
    Session(repo).ask(SHIP).write("ship.py", SHIPPING)
    editor = await start_editor(repo)
    editor.open("ship.py")
    assert SHIP in await until(lambda: editor.hover("ship.py", 2))
    await until(repo.shared_files)
    index = repo.root / ".context/.ctxd/index-1.db"
    broken = repo.home / "broken.db"
    broken.hardlink_to(index)
    for suffix in lost:
        index.with_name(index.name + suffix).unlink()

    async def is_made_afresh():
        return repo.prompts() == [SHIP] and SHIP in await editor.hover("ship.py", 2) and not index.samefile(broken)

    await until(is_made_afresh, 90)
    repo.write("tax.py", TAX)
    repo.ctx("log", LEVY, "--file", "tax.py")
    editor.open("tax.py")
    assert LEVY in await until(lambda: editor.hover("tax.py", 2))
    assert (repo.prompts(), editor.messages) == ([SHIP, LEVY], [])


async def test_branches_are_switched_and_rebased_under_a_live_server(repo, start_editor):
    repo.write("base.py", BY_HAND)
    repo.commit("Before there was a store")
    repo.git("branch", "old")
    repo.init()
    repo.commit()
    editor = await start_editor(repo)
    for branch, prompt, path, code in (("ship", SHIP, "ship.py", SHIPPING), ("main", LEVY, "tax.py", TAX)):
        repo.git("checkout", "-qB", branch, "main")
        Session(repo).ask(prompt).write(path, code)
        await until(lambda prompt=prompt: shared_prompts(repo) == {prompt})
        repo.commit()
    editor.open("tax.py")
    for branch in ("old", "ship", "main", "old", "ship"):
        repo.git("checkout", "-q", branch)
        assert LEVY in await editor.hover("tax.py", 2)
    # Each step waits for the server to have seen it.
    repo.git("-c", "sequence.editor=sed -i s/^pick/edit/", "rebase", "-qi", "main")
    editor.open("ship.py")
    assert SHIP in await editor.hover("ship.py", 2)
    repo.git("rebase", "--continue")
    repo.git("clean", "-qfdx", status=None)  # it complains of a folder that is being refilled
    Session(repo).ask("Refund in full").write("refund.py", BY_HAND.replace("order", "purchase"))
    await until(lambda: shared_prompts(repo) == {SHIP, LEVY, "Refund in full"})
    assert SHIP in await editor.hover("ship.py", 2)
    await until(lambda: "ship.py" in json.dumps([repo.report(f"{tier}.json") for tier in ("relevant", "background")]))
    repo.commit()
    assert repo.prompts() == repo.clone(repo.root.with_name("fresh"), repo.home.with_name("else")).prompts()
    assert repo.prompts() == [SHIP, LEVY, "Refund in full"]


def test_two_people_who_each_began_a_store_merge_them(repo, scratch):
    repo.write("base.py", BY_HAND)
    repo.commit()
    repo.git("clone", "-q", repo.root, scratch / "theirs/shop")
    other = Repo(scratch / "theirs/shop", scratch / "their-home")
    long_ago = time.time() - 3 * 365 * 86_400
    for person, prompt, path, code in ((repo, SHIP, "ship.py", SHIPPING), (other, LEVY, "tax.py", TAX)):
        Session(person, clock=long_ago).ask(prompt).write(path, code).ask(f"Secret of {path}").write(
            f"x{path}", "a = 1"
        )
        person.init()
        person.commit()
        person.ctx("archive")
        person.ctx("redact", person.json("search", "secret")["intents"][0]["id"])
        person.commit()
    other.git("pull", "-q", "--no-rebase", "--no-edit", status=None)
    # Records never conflict. The summary may, and is then made afresh.
    assert other.git("diff", "--name-only", "--diff-filter=U") in ("", ".context/context.lock")
    other.ctx("lock")
    other.commit()
    repo.git("pull", "-q", other.root, "main")
    for person in (repo, other):
        person.ctx("import")
        assert (sorted(person.prompts()), person.git("status", "--porcelain")) == ([LEVY, SHIP], "")
        assert (set(person.why("ship.py").values()), set(person.why("tax.py").values())) == ({SHIP}, {LEVY})
