import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.editor import span, until

FILES = ["auto_fixed.json", "background.json", "immediate.json", "index.json", "metadata.json", "relevant.json"]


@pytest.fixture(autouse=True)
def project(repo):
    repo.write("ruff.toml", 'lint.select = ["F"]\n')
    repo.write(".gitignore", "build/\n")
    repo.write("shop/__init__.py", "")
    repo.write("shop/cart.py", "from shop import tax\n\nprint(tax)\n")
    repo.write("shop/tax.py", "import os\n")
    repo.write("shop/checkout.py", "from .cart import tax\n\nprint(tax)\n")
    repo.write("shop/other.py", "import sys\n")
    repo.write("tests/test_cart.py", "")
    repo.commit()
    repo.init()
    repo.commit()


def listed(repo, tier, key="findings"):
    return [(each["file"], each["line"], each["code"]) for each in repo.report(f"{tier}.json")[key]]


async def test_an_agent_sees_the_file_being_edited_and_its_findings(repo, start_editor):
    editor = await start_editor(repo, name="Neovim")
    editor.open("shop/cart.py")
    editor.change("shop/cart.py", "oops\n", span(0, 0))
    await editor.actions("shop/cart.py", span(0, 0, 0, 4))
    await until(lambda: listed(repo, "immediate", "unsaved") == [("shop/cart.py", 1, "F821")])
    selection = {"line": 1, "column": 1, "end_line": 1, "end_column": 4}
    documents = [{"path": "shop/cart.py", "dirty": True}]
    state = {"name": "Neovim", "active": "shop/cart.py", "selection": selection, "documents": documents}
    await until(lambda: repo.report("live.json")["editors"] == [state])
    assert listed(repo, "immediate") == []
    assert repo.json("findings")["unsaved_files"] == ["shop/cart.py"]

    editor.save("shop/cart.py", "oops\n")
    await until(
        lambda: repo.report("index.json")["check_now"]["count"] == 1 and not listed(repo, "immediate", "unsaved")
    )
    assert listed(repo, "immediate") == [("shop/cart.py", 1, "F821")]
    assert repo.report("index.json")["check_now"]["preview"] == "shop/cart.py:1: Undefined name `oops`"
    assert repo.report("live.json")["recently_changed"] == ["shop/cart.py"]
    assert sorted(path.name for path in (repo.root / ".context/findings").iterdir()) == FILES
    assert repo.git("status", "--porcelain") == "M shop/cart.py"


async def test_findings_are_retiered_as_the_context_moves(repo, start_editor):
    def tax_finding():
        found = [each for tier in ("relevant", "background") for each in repo.report(f"{tier}.json")["findings"]]
        return [
            (each["tier"], each["relevance_score"], each["scope_type"])
            for each in found
            if each["file"] == "shop/tax.py"
        ]

    editor = await start_editor(repo)
    editor.open("shop/cart.py")
    await until(lambda: tax_finding() == [("background", 0.35, "related_files")])
    related = ["shop/__init__.py", "shop/checkout.py", "shop/tax.py", "tests/test_cart.py"]
    assert repo.report("live.json")["related"] == related
    repo.write("notes.txt", "ready")
    repo.git("add", "notes.txt")
    await until(lambda: tax_finding() == [("relevant", 0.55, "related_files")])
    assert repo.report("live.json")["phase"] == "pre_commit"
    repo.commit()
    editor.open("shop/tax.py")
    await until(lambda: tax_finding() == [("relevant", 0.65, "current_file")])
    editor.close("shop/tax.py")
    editor.close("shop/cart.py")
    await until(lambda: tax_finding() == [("background", 0.15, "project_wide")])


async def test_files_changed_by_others_are_rechecked(repo, start_editor):
    await start_editor(repo)
    repo.write("shop/other.py", "oops\n")
    await until(lambda: listed(repo, "immediate") == [("shop/other.py", 1, "F821")])
    repo.write("new/deep/made.tmp", "\noops\n").rename(repo.root / "new/deep/made.py")
    (repo.root / "shop/other.py").unlink()
    await until(lambda: listed(repo, "immediate") == [("new/deep/made.py", 2, "F821")])
    (repo.root / "new").rename(repo.root / "moved")
    await until(lambda: listed(repo, "immediate") == [("moved/deep/made.py", 2, "F821")])
    await until(lambda: repo.report("live.json")["recently_changed"] == ["moved/deep/made.py"])
    repo.write("moved/deep/made.py", "\n\noops\n")
    await until(lambda: listed(repo, "immediate") == [("moved/deep/made.py", 3, "F821")])
    repo.commit()
    await until(lambda: listed(repo, "immediate") == [] and listed(repo, "relevant"))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
async def test_ignored_trees_are_never_watched(repo, start_editor):
    def watched():
        details = ""
        for descriptor in Path(f"/proc/{editor.process.pid}/fdinfo").iterdir():
            with suppress(OSError):
                details += descriptor.read_text()
        folders = [
            path for path in repo.root.rglob("*") if path.is_dir() and f" ino:{path.stat().st_ino:x} " in details
        ]
        return sorted(str(path.relative_to(repo.root)) for path in folders)

    repo.write("shop/build/deep/a.py", "oops\n")
    editor = await start_editor(repo)
    await until(lambda: watched() == ["shop", "tests"])
    repo.write("tests/node_modules/left-pad/index.js", "(")
    repo.write("tests/build/b.py", "oops\n")
    repo.write("tests/unit/c.py", "oops\n")
    await until(lambda: listed(repo, "immediate") == [("tests/unit/c.py", 1, "F821")])
    assert watched() == ["shop", "tests", "tests/unit"]
    # Empty folders need no check, but they are watched, also after a move.
    (repo.root / "shop/a/b").mkdir(parents=True)
    await until(lambda: "shop/a/b" in watched())
    (repo.root / "shop/a").rename(repo.root / "shop/c")
    repo.write("shop/c/b/d.py", "oops\n")
    await until(lambda: ("shop/c/b/d.py", 1, "F821") in listed(repo, "immediate"))
    repo.write("shop/.gitignore", "c/\n!build/\n")
    await until(lambda: watched() == ["shop", "shop/build", "shop/build/deep", "tests", "tests/unit"])
    (repo.root / "shop/.gitignore").write_text("c/\n")
    repo.write(".gitignore", "build/\ntests/\n")
    await until(lambda: watched() == ["shop", "tests"] and not listed(repo, "immediate"))


async def test_two_editors_are_merged_and_the_survivor_takes_over(repo, start_editor):
    def editors():
        return sorted((each["name"], each["active"]) for each in repo.report("live.json")["editors"])

    first = await start_editor(repo, name="first")
    first.open("shop/cart.py")
    repo.write("one.py", "oops\n")
    await until(lambda: listed(repo, "immediate"))
    second = await start_editor(repo, name="second")
    second.open("shop/tax.py")
    await until(lambda: editors() == [("first", "shop/cart.py"), ("second", "shop/tax.py")])
    await first.kill()
    repo.write("two.py", "oops\n")
    await until(lambda: editors() == [("second", "shop/tax.py")] and len(listed(repo, "immediate")) == 2)
    await second.client.shutdown_session()
    assert editors() == []


async def test_a_store_that_appears_knows_the_active_file_its_selection_and_its_edits(repo, start_editor):
    repo.git("checkout", "-q", "HEAD~")
    editor = await start_editor(repo)
    editor.open("shop/cart.py")
    editor.open("shop/tax.py")
    editor.open("shop/other.py")
    editor.change("shop/tax.py", "\n", span(1, 0))
    await editor.actions("shop/cart.py", span(0, 0, 0, 4))
    repo.git("checkout", "-q", "main")
    await until(lambda: any(len(each["documents"]) == 3 for each in repo.report("live.json")["editors"]))
    await until(lambda: repo.report("live.json")["editors"][0]["selection"])
    live = repo.report("live.json")
    assert (live["editors"][0]["active"], live["editors"][0]["selection"]["end_column"]) == ("shop/cart.py", 4)
    assert "shop/tax.py" in live["editing"]


async def test_a_change_on_disk_does_not_make_an_untouched_buffer_unsaved(repo, start_editor):
    editor = await start_editor(repo)
    editor.open("shop/tax.py")
    await until(lambda: repo.report("live.json")["editing"])
    repo.write("shop/tax.py", "oops\n")
    await until(lambda: listed(repo, "immediate"))
    assert repo.report("live.json")["editors"][0]["documents"] == [{"path": "shop/tax.py", "dirty": False}]


async def test_tabs_untitled_buffers_and_no_file_at_all(repo, start_editor):
    async def shows(active, *documents):
        def state():
            (own,) = repo.report("live.json")["editors"] or [{}]
            return own["active"], [(each["path"], each["dirty"]) for each in own["documents"]]

        await until(lambda: state() == (active, [*documents]))

    def tell(method, **params):
        editor.client.protocol.notify(method, params)

    editor, new, cart = await start_editor(repo), "untitled:Untitled-1", ("shop/cart.py", False)
    editor.open("shop/cart.py")
    editor.open(new, "")
    editor.change(new, "a note")
    await shows(new, cart, (new, True))
    editor.close(new)
    tell("ctx/focus", uri=editor.uri("shop/cart.py"))
    await shows("shop/cart.py", cart)
    tell("ctx/focus", uri=None)
    await shows(None, cart)
    await until(lambda: repo.report("live.json")["editing"] == [])

    # The editor keeps a file open after its tab has closed, and opens others that it never shows.
    tell("ctx/focus", uri=editor.uri("shop/cart.py"))
    tabs = [{"uri": editor.uri("shop/tax.py"), "dirty": True}, {"uri": new}, {"uri": (repo.home / "a.py").as_uri()}]
    tell("ctx/tabs", tabs=tabs)
    editor.open("shop/other.py", "as it was before a checkout")
    await shows(None, ("shop/tax.py", True), (new, False))
    assert editor.messages == []


async def test_a_windows_mode_ends_with_the_window(repo, start_editor):
    editor = await start_editor(repo, options={"mode": "flow"})
    await editor.command("ctx.setMode", "quality")
    await until(lambda: repo.report("metadata.json")["mode"] == "quality")
    await editor.client.shutdown_session()
    assert repo.report("metadata.json")["mode"] == "balanced"
