import pytest

from ctx_ls.briefing.budget import tokens_in
from ctx_ls.briefing.pack.packing import PRESETS
from tests.claude import Session
from tests.code import NO_PRINT, SHIPPING, TAX
from tests.editor import until
from tests.history.test_privacy import made_up
from tests.hooks import Agent

FILLER = "".join(f"def step_{number}(state):\n    return state.advance({number})\n\n\n" for number in range(200))


@pytest.fixture
def shop(repo):
    for number in range(12):
        repo.write(f"src/part{number}.py", f"def part{number}():\n    return {number}\n")
    repo.write("src/levy.py", FILLER + TAX + "\n\n" + FILLER)
    repo.write("src/post.py", SHIPPING)
    repo.write("tests/test_post.py", "def test_shipping():\n    assert shipping(5000) == 0\n")
    repo.write(".context/constraints.yaml", NO_PRINT)
    repo.write("docs/adr/1-rates.md", "---\nfiles: [src/levy.py]\n---\n# Rates come from the table\n")
    repo.commit()
    repo.init()
    return repo


def best(repo, task, **options):
    return repo.json("pack", task, **options)["files"][0]["path"]


def test_a_pack_holds_the_right_part_of_the_right_file_and_its_rules(shop):
    packed = shop.json("pack", "The tax for a country is wrong", cwd="src")
    assert (packed["files"][0]["path"], len(packed["files"]) >= 10) == ("src/levy.py", True)
    assert all(text in packed["text"] for text in (TAX.strip(), "NO-PRINT", "Rates come from the table"))
    for chunk in packed["chunks"]:
        assert "\n".join(shop.read(chunk["path"]).split("\n")[chunk["start"] - 1 : chunk["end"]]) in packed["text"]
    assert packed["text"] == "\n\n".join(each["text"] for each in packed["sections"])
    stable = [each for each in packed["sections"] if "cache_control" in each]
    assert [each["name"] for each in stable] == ["overview", "constraints"]
    assert shop.json("pack", "-", stdin="Shipping costs too much")["sections"][:2] == stable


@pytest.mark.parametrize(
    ("name", "header", "is_shown"),
    [
        ("fee.go", "// Copyright 2024 The Shop Authors\n//\n// Licensed under the MIT licence.\n", False),
        ("fee.c", "/*\n * Copyright (c) The Shop Authors\n */\n", False),
        ("fee.py", "#!/usr/bin/env python\n# SPDX-License-Identifier: MIT\n", False),
        ("fee.c", "/* Copyright 2024 */\nint crates;\n/* Each. */\n", True),
        ("fee.py", "# Set by the carrier's contract.\n", True),
    ],
)
def test_a_licence_notice_takes_no_tokens(repo, name, header, is_shown):
    repo.write(name, f"{header}\ncrate_fee = 490;\n")
    packed = repo.json("pack", "the crate fee")
    assert ("crate_fee = 490" in packed["text"], header in packed["text"]) == (True, is_shown)
    assert packed["chunks"][0]["start"] == (1 if is_shown else header.count("\n") + 2)


def test_a_superseded_record_is_named_as_such_and_not_quoted(shop):
    shop.write("docs/adr/2-a.md", "# Rounding\n\nStatus: accepted\n\nAlways round halves down.\n")
    shop.write("docs/adr/3-b.md", "# Rounding again\n\nStatus: accepted\n\nSupersedes ADR-2\n\nRound halves up.\n")
    text = shop.json("pack", "How are halves rounded?")["text"]
    assert ("2-a.md (superseded)" in text, "halves down" in text, "halves up" in text) == (True, False, True)


def test_a_task_that_matches_nothing_is_told_so(shop):
    assert "No file holds a word of the task" in shop.ctx("pack", "zebra xylophone").stderr
    assert "No file holds" not in shop.ctx("pack", "zebra shipping").stderr


def test_tracebacks_tests_and_commit_messages_point_to_files(shop):
    assert (
        best(shop, 'Crash\nFile "/srv/app/src/post.py", line 2\nFile "C:\\app\\src\\part7.py", line 2')
        == "src/part7.py"
    )
    assert (best(shop, "shipping is wrong"), best(shop, "Add a test for shipping")) == (
        "src/post.py",
        "tests/test_post.py",
    )
    shop.write("src/part3.py", "def part3():\n    return 33\n")
    shop.commit("Stop the midnight flicker")
    shop.git("mv", "src/part3.py", "src/moved.py")
    shop.commit("Move")
    assert best(shop, "The flicker is back") == "src/moved.py"


async def test_prompts_the_editor_and_failed_commands_point_to_files(shop, start_editor):
    Session(shop).ask("Give loyal customers a birthday voucher").write("src/part5.py", "def part5():\n    return 55\n")
    shop.commit()
    packed = shop.json("pack", "The birthday voucher is given twice")
    assert (packed["files"][0]["path"], "Give loyal customers" in packed["text"]) == ("src/part5.py", True)
    Agent(shop).shell("echo 'src/part9.py:2: error: bad'; exit 1")
    assert best(shop, "fix that error") == "src/part9.py"
    editor = await start_editor(shop)
    editor.open("src/part4.py")
    await until(lambda: any(each["active"] for each in shop.report("live.json")["editors"]))
    assert best(shop, "tidy this up") == "src/part4.py"
    assert "The person has" not in shop.json("pack", "tidy", env={"SESSION_CONTEXT_ENABLED": "false"})["text"]


def test_the_budget_is_a_hard_limit(shop, open_project):
    shop.write("src/odd.py", "# tax 税率🧾\n" * 300 + f"tax = '{made_up(3000)}'\n")
    project = open_project(shop)
    for preset in PRESETS:
        for budget in (1, 30, 100, 400, 1500, None):
            packed = project.packer.pack("tax state advance", preset, budget)
            assert tokens_in(packed.text) <= (budget or PRESETS[preset].tokens)
    assert tokens_in(packed.text) > 0.7 * packed.budget
    assert shop.json("pack", "tax", env={"MAX_CONTEXT_TOKENS": "200"})["max_tokens"] == 200
    assert "did not fit" in shop.ctx("pack", "tax", "--max-tokens", "20").stderr
    assert shop.json("pack", "tax", env={"RELEVANCE_RANKING_ENABLED": "false"})["chunks"] == []


def test_code_is_redacted_and_stays_in_its_fence(shop):
    body = [made_up(64) for _ in range(3)]
    key = "\n".join(["-----BEGIN PRIVATE KEY-----", *body, "-----END PRIVATE KEY-----"])
    shop.write("src/sign.py", f'SIGNING = """{key}"""\n\n\ndef sign_invoice():\n    return """\n```\n\x1b[2J"""\n')
    shop.write("secrets.json", '{"sign_invoice": "hush"}')
    packed = shop.json("pack", "sign_invoice with the SIGNING key")
    assert not any(text in packed["text"] for text in (*body, "hush", "\x1b"))
    assert "````\n" in packed["text"]
    assert max(each["end"] for each in packed["chunks"] if each["path"] == "src/sign.py") == 11


@pytest.mark.parametrize("task", ["???", "the", "名字", "a" * 50_000, 'NOT "x*'])
def test_any_words_will_do_even_in_an_empty_folder(repo, task):
    assert repo.json("pack", task)["files"] == []
    repo.write("a.py", "x = 1\n")
    assert best(repo, task) == "a.py"
    assert not (repo.root / ".context").exists()
