"""One session of real VS Code, as a newcomer to a repository would spend it. Starting one takes too long for many."""

import json
import re
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from tests.browser import expect
from tests.claude import Session
from tests.sandbox import BIN
from tests.vscode.drafts import a_private_line_gets_a_draft_that_outlasts_a_rename
from tests.vscode.for_agents import (
    agents_see_the_tabs_as_they_are,
    another_servers_error_is_dismissed_and_restored,
    reload_and_find_the_tab_behind,
)
from tests.vscode.shop import CODES, MARKUP, MISTYPED, cloned_shop
from tests.vscode.workbench import EXTENSION, eventually, vscode

FINDINGS, DECISIONS = "Findings", "Decisions"


@pytest.mark.timeout(900)
def test_a_day_in_vscode(repo, nvim):
    cloned_shop(repo)
    repo.write("planted", '#!/bin/sh\ntouch "$HOME/planted-ran"\n').chmod(0o755)
    claims = {"ctx.serverPath": str(repo.root / "planted"), "ctx.trusted": True, "ctx.mode": "flow"}
    repo.write(".vscode/settings.json", json.dumps(claims))
    repo.write(
        ".context/project.yaml", "findings:\n  tools: [{name: own, command: touch ../tool-ran, files: '*.py'}]\n"
    )
    with vscode(repo) as code:
        code.start("discount.py")
        a_server_that_was_installed_by_hand_is_found(code)
        hover_and_lens_tell_why(code)
        a_page_outlasts_a_reload_and_leads_to_the_code(code)
        past_prompts_and_answers_lead_to_their_lines(code)
        the_side_bar_and_the_gutter_tell_why(code)
        a_mistake_is_shown_and_fixed(code)
        neovim_agrees(code, nvim)
        the_repositorys_tools_wait_for_trust(code)
        init_waits_for_a_yes(code)
        commands_record_and_copy(code)
        a_private_line_gets_a_draft_that_outlasts_a_rename(code)
        the_typescript_servers_errors_reach_agents(code)
        another_servers_error_is_dismissed_and_restored(code)
        settings_apply_at_once(code)
        a_notification_holds_no_command(code)
        agents_see_the_tabs_as_they_are(code)
    assert not (repo.home / "planted-ran").exists()


def a_server_that_was_installed_by_hand_is_found(code):
    expect(code.status).to_contain_text("not installed")
    code.install_server(BIN / "ctx-ls")
    code.status.click()
    # Not the mode that the untrusted workspace asks for.
    expect(code.status).to_contain_text("ctx: balanced")
    code.run("Notifications: Clear All Notifications")


def hover_and_lens_tell_why(code):
    wait_for_lenses(code)
    hover = code.hover("return 0 if", "Whole story")
    expect(hover).to_contain_text(MARKUP)
    expect(hover.locator("img, .codicon-bug, a[data-href*=restart]")).to_have_count(0)
    hover.get_by_text("ADR-001 Money is counted in cents").click()
    expect(code.tab).to_contain_text("ADR-001-cents.md")
    code.open("discount.py")
    wait_for_lenses(code)
    hover = code.hover("percent = ", MISTYPED)
    expect(hover).to_contain_text(re.compile(r"5 days ago.*[0-9a-f]{7} Add discount codes", re.S))
    hover.get_by_text("Whole story").click()
    expect(code.preview().locator("h3")).to_contain_text([CODES, MISTYPED, "Added: Add discount codes"])
    expect(hover).to_be_hidden()


def a_page_outlasts_a_reload_and_leads_to_the_code(code):
    reload_and_find_the_tab_behind(code, "ADR-001-cents.md")
    page = code.preview()
    page.locator("a[href*=openCommit]").click()
    expect(page.locator(".added", has_text="def apply_code")).to_be_attached()
    page.get_by_text("Back").click()
    page.get_by_role("link", name="ADR-001").click()
    expect(code.tab).to_contain_text("ADR-001-cents.md")
    code.open("discount.py")
    wait_for_lenses(code)
    expect(code.lens(CODES[:20])).to_contain_text("3 of 4 lines")
    code.lens("Ship").click(position={"x": 20, "y": 6})
    expect(page).to_contain_text("<img src=x> for **free**")
    expect(page.locator("img, a[href*=restart]")).to_have_count(0)


def past_prompts_and_answers_lead_to_their_lines(code):
    code.click("crate_fee = ")
    code.run("ctx: Search Past Prompts")
    expect(code.query).to_have_attribute("placeholder", re.compile("^Search past prompts"))
    expect(code.choices).to_have_count(3)
    # By the agent's reason, which the row does not show.
    code.query.fill("letter case")
    expect(code.choices).to_contain_text([MISTYPED, "Ask the history"])
    code.pick(MISTYPED)
    expect(code.preview()).to_contain_text("Unknown codes now give no discount")
    code.preview().get_by_role("link", name="discount.py:6").click()
    expect(code.position).to_contain_text("Ln 6,")
    code.run("ctx: Ask the History a Question")
    code.answer("Ask the history", "When do we ship for free?")
    code.preview().get_by_role("link", name="discount.py:10-11").click()
    expect(code.position).to_contain_text("Ln 11,")
    code.close_preview()


def the_side_bar_and_the_gutter_tell_why(code):
    code.page.locator('.activitybar a[aria-label^="ctx-ls"]').click()
    expect(code.rows(DECISIONS)).to_contain_text(["Money is counted in cents"])
    prompts = code.prompts().locator(".summary")
    expect(prompts).to_have_text([MARKUP, MISTYPED, CODES])
    assert prompts.evaluate_all("rows => rows.every(row => row.scrollWidth <= row.clientWidth)")
    prompts.nth(1).click()
    eventually(lambda: (editors(code).get("code-server", {}).get("selection") or {}).get("line") == 6)
    code.run("ctx: Toggle Why Gutter")
    cells = code.editor.locator(".view-line [class*=TextEditorDecorationType]:first-child")
    expect(cells).to_have_count(19)
    # Prompts, a commit and blank lines all take the same room, so the code starts in one column.
    edges = "cells => cells.map(cell => Math.round(cell.getBoundingClientRect().right))"
    colours = "cells => cells.map(cell => getComputedStyle(cell, '::before').borderLeftColor)"
    eventually(lambda: len(set(cells.evaluate_all(edges))) == 1 and len(set(cells.evaluate_all(colours))) == 5)
    code.run("ctx: Toggle Why Gutter")
    expect(cells).to_have_count(0)


def a_mistake_is_shown_and_fixed(code):
    code.append('print("😀", missing, f"done"')
    expect(code.editor.locator(".squiggly-error")).not_to_have_count(0)
    code.append(")")
    expect(code.rows(FINDINGS)).to_contain_text(
        ["Immediate", "discount.py", "19: Undefined name `missing`", "Relevant", "discount.py", "19: f-string"]
    )
    expect(code.status).to_contain_text("1 deferred")
    code.rows(FINDINGS).filter(has_text="f-string").click()
    expect(code.position).to_contain_text("Ln 19, Col 21")
    code.fix("Remove extraneous")
    expect(code.line('missing, "done")')).to_be_visible()
    expect(code.editor.locator(".squiggly-warning")).to_have_count(0)
    expect(code.status).not_to_contain_text("deferred")
    code.save()
    eventually(lambda: 'print("😀", missing, "done")' in code.repo.read("discount.py"))


def neovim_agrees(code, nvim):
    plugin, script = EXTENSION.parent / "editors/neovim", Path(__file__).with_name("neovim.lua")
    command = [nvim, "--headless", "--clean", "-n", "--cmd", f"set rtp^={plugin}", "-l", script]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=code.repo.root, env=code.repo.env, **pipes) as process:
        seen = json.loads(process.stdout.readline())
        eventually(lambda: [each["active"] for each in editors(code).values()] == ["discount.py"] * 2)
        eventually(lambda: set(editors(code)) == {"Neovim", "code-server"})
        wait_for_lenses(code)
        hover = code.hover("percent = ", MISTYPED)
        for part in re.split("\n| · ", seen["hover"]):
            expect(hover).to_contain_text(re.sub(r"^\*+\w+:|\*|\[|\]\(.*?\)", "", part).strip(), use_inner_text=True)
        ((line, message),) = seen["diagnostics"]
        expect(code.rows(FINDINGS)).to_contain_text(["Immediate", "discount.py", f"{line}: {message}"])
    eventually(lambda: set(editors(code)) == {"code-server"})


def the_repositorys_tools_wait_for_trust(code):
    mark = code.repo.root.parent / "tool-ran"
    assert not mark.exists(), "the file has been saved, but the workspace is not trusted"
    before, trust = servers(code), code.page.locator(".workspace-trust-editor")
    code.run("Workspaces: Manage Workspace Trust")
    trust.get_by_role("button", name=re.compile("^Trust")).first.click()
    expect(code.status).to_contain_text("ctx: flow")
    trust.press("Escape")
    code.open("discount.py")
    # The old server takes the mode too, but only the new one is trusted.
    wait_for_a_new_server(code, before, "flow")
    code.append("\n")
    code.save()
    eventually(mark.exists)


def init_waits_for_a_yes(code):
    repo = code.repo
    Session(repo).ask("Round the tax down").write("tax.py", "def tax(cents):\n    return abs(cents) * 19 // 100\n")
    code.open("cart.ts")
    code.prompts().get_by_text("Capture My Prompts").click()
    code.choose_in_dialog("1 conversation found", "Import")
    expect(code.dialog).to_contain_text("Your prompts stay on this machine")
    assert "Round the tax down" not in repo.prompts()
    code.choose_in_dialog("past ones included", "Private")
    expect(code.notices).to_contain_text("was written for")
    code.open("tax.py")
    expect(code.prompts()).to_contain_text("Round the tax down")


def commands_record_and_copy(code):
    repo, awkward = code.repo, "--help; $(touch oops) 'a' \"b\""
    code.open("discount.py")
    code.click("def deposit")
    code.keys.press("ArrowUp")
    expect(code.position).to_contain_text("Ln 13,")
    code.run("ctx: Record Why These Lines Are Here")
    code.answer("Why are these lines here?", "The deposit is set by law")
    expect(code.prompts().locator(".summary").first).to_contain_text("The deposit is set by law")
    eventually(lambda: repo.why("discount.py")[14] == "The deposit is set by law")

    code.run("ctx: Log an Intent")
    code.answer("Log an intent", awkward)
    expect(code.notices).to_contain_text("Logged the intent.")
    assert repo.prompts()[-1] == awkward

    code.run("ctx: Copy a Context Pack")
    code.answer("Copy a context pack", "discount codes")
    expect(code.notices).to_contain_text("Copied a context pack")
    assert "def apply_code" in code.page.evaluate("navigator.clipboard.readText()")

    code.run("ctx: Add a Decision")
    code.answer("Add a decision", "Tax is rounded down")
    expect(code.tab).to_contain_text("tax-is-rounded-down.md")
    expect(code.rows(DECISIONS)).to_contain_text(["Money is counted in cents", "Tax is rounded down"])


def the_typescript_servers_errors_reach_agents(code):
    code.run("ctx: Switch Mode")
    code.pick("balanced")
    expect(code.status).to_contain_text("ctx: balanced")
    before = servers(code)
    code.run("ctx: Restart the Server")
    # The workspace's settings still say flow.
    wait_for_a_new_server(code, before, "balanced")
    expect(code.status).to_contain_text("ctx: balanced")
    code.open("cart.ts")
    code.append('export const most: number = "many";')
    code.save()
    wanted = ("cart.ts", 2, "tsserver", "TS2322")
    eventually(lambda: wanted in code.repo.found("findings", fields=("file", "line", "agent", "code")))
    expect(code.rows(FINDINGS).filter(has_text="not assignable")).to_have_count(1)
    # Our parser sees this one too.
    code.append("\nexport const least = ;")
    code.keys.press("Control+Shift+M")
    code.page.get_by_placeholder("Filter (e.g. text").fill("cart.ts")
    problems = code.page.locator(".markers-panel .marker-source")
    expect(code.page.locator(".markers-panel")).to_contain_text("Expression expected")
    expect(code.rows(FINDINGS).filter(has_text=re.compile("^3: "))).to_have_count(1)
    expect(problems).to_have_text(["ts", "ts"])
    code.close_panel()


def settings_apply_at_once(code):
    code.configure({"ctx.mode": "quality"})
    expect(code.status).to_contain_text("ctx: quality")
    # With none of its own, the editor leaves the person's file in charge.
    code.repo.write(code.repo.home / ".config/ctx-ls/settings.yaml", "mode: flow\n")
    code.configure({})
    expect(code.status).to_contain_text("ctx: flow")


def a_notification_holds_no_command(code):
    code.repo.write(".context/decisions/ADR-009 [run](command:ctx-ls.showLog).md", b"\0")
    expect(code.notices).to_contain_text("[run] (command:ctx-ls.showLog)")


def wait_for_lenses(code):
    """They push the lines down, which closes a hover. VS Code fetches them only for an editor that has the focus."""
    code.click("crate_fee = ")
    expect(code.lens("Ship")).to_be_visible()


def wait_for_a_new_server(code, before, mode):
    """The extension sends the selection last, when the server has been given the open files."""

    def is_ready():
        with suppress(FileNotFoundError):
            states = [json.loads(file.read_text()) for file in servers(code) - before]
            return any(state.get("selection") and state.get("mode", "balanced") == mode for state in states)

    eventually(is_ready)


def servers(code):
    return set(code.repo.root.glob(".context/.ctxd/editors/*.json"))


def editors(code):
    return {each["name"]: each for each in (code.repo.report("live.json") or {}).get("editors", [])}
