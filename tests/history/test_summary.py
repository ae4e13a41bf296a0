"""Which of the texts about a line leads, and what is stored to choose from."""

import time

import pytest

from tests.claude import Session
from tests.history.test_privacy import made_up

LIMIT = "def allow_login(account):\n    return account.failed_logins < MAX_FAILED_LOGINS\n"
EXPORT = "def export_invoices(invoices):\n    return csv_rows(invoice.total for invoice in invoices)\n"
SAID = "Lock an account after repeated failed logins, so that passwords cannot be guessed."


@pytest.fixture
def session(repo):
    return Session(repo, clock=time.time() - 900)


def lead(repo, target):
    (span,) = repo.json("why", target)["files"][0]["ranges"]
    return span["lead"], span["summary"]


@pytest.mark.parametrize(
    "prompt",
    [
        "resume please",
        "implement",
        "/continue",
        "/plan:build failed-logins-limit",
        "by the way, is the office closed on Friday?",
        "2026-01-02 10:00:01 ERROR worker exited\n2026-01-02 10:00:02 INFO restarting",
    ],
)
def test_what_the_agent_said_before_the_edit_leads_if_the_prompt_says_nothing(repo, session, prompt):
    session.ask(prompt).reply(SAID).write("login.py", LIMIT).reply("Done. All 14 tests pass.")
    repo.init()
    assert lead(repo, "login.py:2") == ("reason", SAID)
    assert repo.why("login.py")[2] == prompt


def test_a_telling_request_leads_and_a_note_comes_before_it(repo, session):
    session.ask("Stop people guessing passwords: limit failed logins").reply("Now the helper.").write("login.py", LIMIT)
    repo.commit("Add a login helper")
    repo.init()
    assert lead(repo, "login.py:2") == ("request", "Stop people guessing passwords: limit failed logins")
    repo.ctx("log", "The auditors require it", "--file", "login.py:2")
    assert lead(repo, "login.py:2") == ("note", "The auditors require it")


def test_a_turn_that_spans_commits_has_a_summary_for_each(repo, session):
    session.ask("keep going").write("login.py", LIMIT)
    repo.commit("Lock accounts after failed logins", at=session.clock + 1)
    session.write("export.py", EXPORT)
    repo.commit("Export invoices for the accountant", at=session.clock + 1)
    repo.init()
    assert lead(repo, "login.py:2") == ("commit", "Lock accounts after failed logins")
    assert lead(repo, "export.py:2") == ("commit", "Export invoices for the accountant")
    (id,) = repo.json("why", "login.py")["intents"]
    assert [each["path"] for each in repo.json("show", id[:8])["lines"]] == ["export.py", "login.py"]


def test_a_plan_gives_each_file_its_own_step(repo, session):
    steps = [
        "In login.py, refuse an account after many failed logins",
        "In export.py, export invoice totals as CSV",
    ]
    plan = "# Spring work\n\n" + "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
    session.ask(f"Implement the following plan:\n\n{plan}", planContent=plan)
    session.write("login.py", LIMIT).write("export.py", EXPORT)
    repo.init()
    assert [lead(repo, target) for target in ("login.py:2", "export.py:2")] == [("plan", step) for step in steps]


def test_a_long_text_is_quoted_within_the_limit(repo, session):
    prompt = "Limit failed logins for each account " + "and keep the counter in memory " * 30
    session.ask(prompt).write("login.py", LIMIT)
    repo.init()
    summary = lead(repo, "login.py:2")[1]
    assert len(summary) <= 200 and prompt.startswith(summary.removesuffix("…"))


def test_words_that_come_in_an_earlier_import_than_the_edit_are_kept(repo, session):
    session.ask("resume please").reply(SAID)
    repo.init()
    session.write("login.py", LIMIT)
    assert lead(repo, "login.py:2") == ("reason", SAID)


def test_remarks_are_shared_redacted_and_removed_like_prompts(repo, session, scratch):
    secret = "ghp_" + made_up(36)
    session.ask("resume please").reply(f"{SAID}\nI tried it with {secret}.").write("login.py", LIMIT)
    session.reply("The mail password goes here.").write(".env", "MAIL=1\n")
    session.ask("What would a captcha cost?").reply("About nine euros a month.")
    repo.init()
    repo.commit()
    assert secret.encode() not in repo.stored_bytes() and b"mail password" not in repo.stored_bytes()
    assert b"nine euros" not in repo.shared_files()[0].read_bytes()
    assert lead(repo.clone(scratch / "clone", scratch / "other"), "login.py:2")[1].startswith(SAID)
    repo.ctx("redact", *repo.json("why", "login.py")["intents"], "--yes")
    assert b"cannot be guessed" not in repo.stored_bytes()


@pytest.mark.parametrize(("mode", "is_stored"), [("minimal", False), ("local_only", True)])
def test_remarks_follow_the_privacy_mode(repo, session, mode, is_stored):
    session.ask("resume please").reply(SAID).write("login.py", LIMIT)
    repo.init("--privacy", mode)
    assert (b"cannot be guessed" in repo.stored_bytes()) == is_stored
    assert not any(b"cannot be guessed" in each.read_bytes() for each in repo.shared_files())


def test_a_wrapped_sentence_of_a_commit_stays_whole(repo):
    sentence = "Lock an account after its failed logins pass the limit, which is set by\nlogins=5 in the settings."
    repo.write("login.py", LIMIT)
    repo.commit(f"wip\n\n{sentence}")
    assert lead(repo, "login.py:2") == ("commit", sentence.replace("\n", " "))
