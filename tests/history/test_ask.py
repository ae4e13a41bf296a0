"""`ctx ask`: passages of commits, conversations, notes and decisions."""

import json
import time

import pytest

from tests.agents.test_mcp import connected
from tests.claude import Session
from tests.history.test_privacy import made_up
from tests.hooks import Agent
from tests.sandbox import Repo

RETRY = "Retry pushes to the mirror\n\nThe mirror drops one connection in ten, and the job then died with ECONNRESET."
WEIGHED = (
    "I weighed a queue in Redis, but it would add a server that nobody here wants to run. "
    + "The table is small and each job takes a second. " * 10
    + "So the scheduler polls, and the zeppelin export waits its turn.\n```python\nsecret_formula = 42\n```"
)
JOBS = "def poll_jobs(table):\n    return [job for job in table.pending() if job.is_due()]\n"
OTHERS = ("Add a cart", "Round totals to cents", "Show the logo on invoices", "缓存用户头像以减少数据库查询")


@pytest.fixture
def retry(repo):
    for number, message in enumerate(OTHERS):
        repo.write(f"{number}.py", f"x = {number}\n")
        repo.commit(message, at=time.time() - 90 * 86_400)
    repo.write("push.py", "ATTEMPTS = 3\n")
    return repo.commit(RETRY, at=time.time() - 30 * 86_400)


@pytest.fixture
def session(repo, retry):
    session = Session(repo, clock=time.time() - 900).ask("Run the nightly jobs somehow")
    options = [
        {"label": "Cron", "description": "A crontab entry on the bastion"},
        {"label": "Polling"},
    ]
    call = session.call("AskUserQuestion", questions=[{"question": "How should they start?", "options": options}])
    session.result(call, "User has answered", {"answers": {"How should they start?": "Polling"}})
    return session.write("jobs.py", JOBS).reply(WEIGHED)


def best(repo, question, *options):
    return repo.json("ask", question, *options)["answers"][0]


def test_git_and_decisions_answer_without_a_store(repo, retry):
    repo.write("docs/adr/0001-floats.md", "# 1. Money in floats\n\n## Status\n\nSuperseded by ADR-2\n")
    repo.write("docs/adr/0002-integers.md", "# 2. Use integers\n\n## Status\n\nAccepted\n")
    before = sorted(repo.root.rglob("*"))
    found = repo.json("ask", "Why do we retry pushes?")
    (answer,) = found["answers"]
    assert (answer["kind"], answer["id"], answer["commits"], answer["files"]) == ("commit", retry, [retry], ["push.py"])
    assert found["confident"] and "one connection in ten" in answer["excerpt"]
    assert "The *mirror* drops" in repo.ctx("ask", "mirror").stdout
    old = best(repo, "Why is money in floats?")
    assert (old["id"], old["status"], old["replaced_by"]["id"]) == ("ADR-0001", "superseded", "ADR-0002")
    assert repo.json("ask", "retry pushes", "--since", "7d")["answers"] == []
    assert sorted(repo.root.rglob("*")) == before


def test_a_weak_result_says_so_and_names_the_missing_words(repo, retry):
    assert repo.json("ask", "Did we consider Kafka for pushes?")["confident"] is False
    assert repo.ctx("ask", "Did we consider Kafka for pushes?").stdout.startswith(
        "Nothing matches well, so these are only the nearest records. Found nowhere: Kafka."
    )
    assert repo.json("ask", "zebra") == {"answers": [], "confident": False, "missing": ["zebra"]}


def test_odd_questions(repo, retry):
    for question in ("", "  ", "?!* ()", "why is it?"):
        assert "names nothing" in repo.ctx("ask", question, status=2).stderr
    assert "over the limit" in repo.ctx("ask", "-", stdin="word " * 300_000, status=2).stderr
    frames = "".join(f'  File "/srv/app/module{number}.py", line {number}, in run\n' for number in range(2000))
    trace = f"Traceback (most recent call last):\n{frames}ConnectionResetError: ECONNRESET"
    assert repo.json("ask", "-", stdin=trace)["answers"][0]["id"] == retry
    assert best(repo, "为什么要缓存头像?")["title"] == OTHERS[-1]
    assert best(repo, 'mirror" OR NEAR(pushes, \\ -x*')["id"] == retry


def test_a_rewritten_branch_leaves_no_stale_commit_and_a_revert_is_shown(repo, retry):
    assert best(repo, "retry pushes")["id"] == retry
    repo.git("commit", "--amend", "-m", "Retry uploads to the archive")
    amended = repo.git("rev-parse", "HEAD")
    assert [each["id"] for each in repo.json("ask", "retry pushes")["answers"]] == [amended]
    repo.git("revert", "--no-edit", "HEAD")
    (reverted,) = [each for each in repo.json("ask", "retry uploads")["answers"] if each["id"] == amended]
    assert (reverted["status"], reverted["replaced_by"]["id"]) == ("reverted", repo.git("rev-parse", "HEAD"))
    repo.git("revert", "--no-edit", "HEAD")
    assert [each["status"] for each in repo.json("ask", "retry uploads")["answers"] if each["id"] == amended] == [None]


def test_a_whole_reply_and_dropped_options_answer_but_stay_private(repo, session, scratch):
    repo.init()
    sha = repo.commit("Poll for the nightly jobs")
    (answer,) = repo.json("ask", "Why do the nightly jobs poll?")["answers"]
    assert (answer["session"], answer["commits"]) == (session.id, [sha])
    assert "zeppelin export" in best(repo, "When does the zeppelin export run?")["excerpt"]
    dropped = best(repo, "Did we consider a crontab?")
    assert dropped["kind"] == "conversation" and "Chosen: Polling" in dropped["excerpt"]
    assert "zeppelin" in repo.json("show", dropped["id"])["text"] and b"secret_formula" not in repo.stored_bytes()
    clone = repo.clone(scratch / "clone", scratch / "other")
    assert clone.json("ask", "zeppelin crontab")["answers"] == []
    repo.ctx("redact", dropped["id"], "--yes")
    assert b"zeppelin" not in repo.stored_bytes() and repo.json("ask", "zeppelin crontab")["answers"] == []


def test_replies_are_shared_only_after_the_team_says_so_and_the_person_agrees(repo, session):
    def published():
        repo.ctx("import")
        return b"".join(each.read_bytes() for each in repo.shared_files()).decode()

    repo.init()
    repo.write(".context/project.yaml", "privacy: {share_replies: true}\n")
    session.ask("Add a second poller").write("two.py", JOBS.replace("job", "task")).reply(f"{WEIGHED} Aardvark.")
    assert "zeppelin" not in published()
    assert "full replies are shared" in repo.init().stdout
    secret = "ghp_" + made_up(36)
    session.ask("Add a third").write("three.py", JOBS.replace("job", "run")).reply(f"{secret} {WEIGHED}\nBasilisk.")
    assert "Basilisk" in published() and "Aardvark" not in published() and secret not in published()


def test_minimal_mode_keeps_no_reply_and_no_index_holds_a_commits_secret(repo, session):
    secret = "ghp_" + made_up(36)
    repo.commit(f"Rotate the deploy token\n\nIt was {secret}.")
    repo.init("--privacy", "minimal")
    assert "[REDACTED" in best(repo, "rotate the deploy token")["excerpt"]
    assert b"zeppelin" not in repo.stored_bytes() and secret[4:].lower().encode() not in repo.stored_bytes().lower()


def test_a_failed_attempt_is_shown_with_what_replaced_it(repo, retry):
    session = Session(repo, clock=time.time() - 900).ask("Speed up pushes with a thread pool")
    session.edit("push.py", "ATTEMPTS = 3", "ATTEMPTS = 3\nPOOL = ThreadPoolExecutor(max_workers=8)").reply("Added.")
    session.ask("Drop that, and batch the refs").edit("push.py", "\nPOOL = ThreadPoolExecutor(max_workers=8)", "")
    repo.init()
    answer = best(repo, "Did we try a thread pool?")
    assert (answer["status"], answer["replaced_by"]["title"]) == ("reverted", "Drop that, and batch the refs")
    assert [each["id"] for each in repo.json("search", "pool", "--outcome", "failure")["intents"]] == [answer["id"]]
    assert repo.json("search", "pool", "--outcome", "success")["intents"] == []
    assert [each["id"] for each in repo.json("search", answer["id"][:8])["intents"]] == [answer["id"]]
    assert "ctx ask 'retry pushes'" in repo.ctx("search", "retry", "pushes").stdout


async def test_other_projects_are_searched_for_a_person_and_for_an_agent_only_by_a_setting(repo, session, scratch):
    repo.init()
    other, stranger = Repo(scratch / "blog", repo.home), Repo(scratch / "stranger", repo.home)
    stranger.commit("Export the zeppelin")
    stranger.ctx("ask", "zeppelin")
    other.commit("Start the blog")
    other.init()
    assert other.json("ask", "zeppelin export")["answers"] == []
    assert [each["project"] for each in other.json("ask", "zeppelin export", "--all-projects")["answers"]] == ["shop"]
    assert not [file for file in other.root.rglob("*") if file.is_file() and b"zeppelin" in file.read_bytes()]
    async with connected(other, other.root) as (_, call):
        assert (await call("ask_history", question="start blog"))["answers"][0]["title"] == "Start the blog"
        assert "closed to agents" in await call("ask_history", question="zeppelin", all_projects=True)
        other.write(repo.home / ".config/ctx-ls/settings.yaml", "agents_ask_all_projects: true\n")
        assert "zeppelin" in json.dumps(await call("ask_history", question="zeppelin", all_projects=True))


@pytest.mark.parametrize("has_store", [True, False])
def test_a_prompt_about_an_old_error_revives_its_fix_once(repo, retry, has_store):
    if has_store:
        repo.init()
    agent, prompt = Agent(repo), "The mirror job fails with ECONNRESET again"
    assert agent.prompt("Add a mirror for pushes") == agent.prompt("The invoice page crashes on save") == ""
    told = agent.prompt(prompt)
    assert f"commit {retry[:7]}" in told and "one connection in ten" in told
    assert agent.prompt(prompt) == ""
