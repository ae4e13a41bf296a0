"""What other servers show, forwarded by the editor."""

import pytest

from tests.editor import span, until
from tests.hooks import Agent

CODE = "def total(cents: int) -> str:\n    return str(cents)\n\n\nOLD: int = ''\n"
BROKEN = CODE.replace("str(cents)", "cents")


def told(line, start, end, message="Wrong type", *, code="reportReturnType", source="Pyright", **fields):
    where = {"start": {"line": line, "character": start}, "end": {"line": line, "character": end}}
    return {"range": where, "message": message, "code": code, "source": source, "severity": 1, **fields}


def listed(repo, key="findings"):
    reports = (repo.report(f"{tier}.json") for tier in ("immediate", "relevant", "background"))
    return [(f["agent"], f["file"], f["line"], f["tier"]) for report in reports for f in report[key]]


@pytest.fixture(autouse=True)
def project(repo):
    repo.write("ruff.toml", 'lint.select = ["F"]\n')
    repo.write("a.py", CODE)
    repo.commit()
    repo.init()
    repo.commit()


async def test_they_are_tiered_follow_edits_and_end_with_their_editors(repo, start_editor):
    editor, both = await start_editor(repo), [told(1, 11, 16), told(4, 11, 13, code="reportAssignmentType")]
    editor.open("a.py")
    editor.change("a.py", BROKEN)
    hint = told(0, 10, 15, "A footnote", severity=4)
    editor.forward("a.py", *both, hint, version=2)
    expected = [("pyright", "a.py", 2, "immediate"), ("pyright", "a.py", 5, "relevant")]
    # Typing lowers the tiers for a moment.
    await until(lambda: listed(repo, "unsaved") == expected)
    assert listed(repo) == [] and await editor.codes("a.py") == []
    repo.write("a.py", BROKEN)
    editor.saved("a.py")
    await until(lambda: listed(repo) == expected)

    other = await start_editor(repo)
    other.open("a.py")
    other.forward("a.py", *both)
    await until(lambda: len(repo.report("live.json")["editors"]) == 2)

    async def overview():
        return (await other.ask("ctx/findings"))["findings"]

    assert len(await until(overview)) == 2

    # The editor lists the old places again, because the server has not yet spoken of the new text.
    editor.change("a.py", "# Totals\n", span(0, 0))
    editor.forward("a.py", *both, hint)
    await until(lambda: [line for *_, line, _ in listed(repo, "unsaved")] == [3, 6])
    repo.write("a.py", "\n\n" + BROKEN.replace("OLD: int = ''\n", ""))
    assert repo.found("findings") == [("a.py", 4, "reportReturnType")]
    await editor.kill()
    await other.kill()
    assert repo.found("findings") == []


async def test_a_twin_is_shown_once_and_listed_once(repo, start_editor):
    editor, text = await start_editor(repo), 'import os, sys\nprint("😀", oops)\n'
    editor.open("a.py")
    editor.save("a.py", text)
    assert await editor.codes("a.py") == ["F401", "F401", "F821"]
    unused = told(0, 7, 9, "`os` imported but unused", code="F401", source="Ruff", severity=2)
    undefined = told(1, 12, 16, '"oops" is not defined', code="reportUndefinedVariable")
    editor.forward("a.py", unused, undefined, told(1, 0, 5, "No overload", code="reportCallIssue"))
    await until(lambda: [each.message for each in editor.shown("a.py")] == ["`sys` imported but unused"])
    await until(lambda: sorted(agent for agent, *_ in listed(repo)) == ["pyright", "ruff", "ruff", "ruff"])
    assert len((await editor.ask("ctx/findings"))["findings"]) == 4
    editor.forward("a.py")
    await until(lambda: len(editor.shown("a.py")) == 3 and len(listed(repo)) == 3)


async def test_secrets_sensitive_files_and_bad_lists_stay_out(repo, start_editor):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    for path in ("closed.ts", ".env", "node_modules/lib.ts"):
        repo.write(path, "const key: number = load()\n")
    editor = await start_editor(repo)
    editor.forward("a.py", {"message": "no range"})
    for path in (".env", "node_modules/lib.ts", "gone.ts", "untitled:1", "closed.ts"):
        editor.forward(path, told(0, 6, 2**53, f'Type "{token}" is not a number\n  at all', code=2322, source="ts"))
    await until(lambda: listed(repo) == [("tsserver", "closed.ts", 1, "immediate")])
    (finding,) = repo.json("findings")["findings"]
    assert (finding["code"], finding["detail"], finding["end_column"]) == ("TS2322", "at all", 26)
    assert token.encode() not in repo.stored_bytes()
    assert editor.messages == ["ctx-ls: ctx/diagnostics: diagnostics.0.range is missing."]


async def test_an_agent_hears_of_one_once_and_again_only_if_it_comes_back(repo, start_editor):
    editor, agent = await start_editor(repo), Agent(repo)
    repo.write("a.py", BROKEN + "step = 0\n")

    async def edit(step, *shown):
        """Returns what the agent is told when the editor and the store have caught up with its edit."""
        heard = agent.edit("a.py", f"step = {step - 1}", f"step = {step}")
        editor.forward("a.py", *shown)
        await until(lambda: len(repo.found("findings")) == len(shown))
        return heard + agent.shell("true")

    wrong = told(1, 11, 16)
    heard = [await edit(step, *shown) for step, shown in enumerate([[wrong]] * 5 + [[], [], [wrong]], 1)]
    assert ["Wrong type" in each for each in heard] == [True, *[False] * 6, True]
