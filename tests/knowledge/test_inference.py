import json
import os
import socket
import subprocess

import pytest

from tests.claude import Session
from tests.code import SHIP, SHIPPING
from tests.editor import until
from tests.history.test_privacy import made_up
from tests.knowledge.models import KEY, Models

MODEL_FOLDER = os.environ.get("CTX_MODEL")
QUEUE = "Switch mail to a queue instead of sending it inline"


@pytest.fixture
def models(repo):
    server = Models()
    repo.env["ANTHROPIC_API_KEY"] = KEY
    yield server
    server.ended.set()
    server.shutdown()
    server.server_close()


def choose(repo, url, strategy, local=None, api=None, **rest):
    local = {"url": url, "model": "big", "fallback_model": "small"} | (local or {})
    chosen = {"strategy": strategy, "local": local, "api": {"url": url, "model": "remote"} | (api or {}), **rest}
    repo.write(repo.home / ".config/ctx-ls/settings.yaml", json.dumps({"inference": chosen}))


def work(repo, *prompts):
    for number, prompt in enumerate(prompts):
        Session(repo).ask(prompt).write(f"{len(prompt)}_{number}.py", SHIPPING.replace("0", str(number))).reply("Done.")


def queue(repo):
    Session(repo).ask(QUEUE).write("requirements.txt", "celery>=5\n").write("mail.py", SHIPPING).reply(
        "Mail is queued."
    )


def test_rules_are_free_and_a_repository_cannot_turn_a_model_on(repo, models):
    settings = {"category_rules": [{"match": "EUROS?", "category": "Pricing"}]}
    repo.write(
        ".context/project.yaml", json.dumps(settings | {"inference": {"strategy": "api", "api": {"url": models.url}}})
    )
    work(repo, "Fix the crash", SHIP)
    repo.init()
    assert [each["category"] for each in repo.json("analyze")["intents"]] == ["pricing", "bugfix"]
    assert models.received == []


def test_batches_hold_only_redacted_text_and_nothing_is_asked_twice(repo, models):
    token = "ghp_" + made_up(36)
    work(repo, f"Log in with {token}", SHIP, "Fix the crash")
    repo.init("--privacy", "full")
    choose(repo, models.url, "api", batch={"max_batch_size": 2})
    done = repo.json("analyze")
    assert done["calls"] == {"Anthropic": 2}
    assert [(each["summary"], each["category"]) for each in done["intents"][:2]] == [
        ("Epitome of Fix the crash", "bugfix"),
        (f"Epitome of {SHIP}", "feature"),
    ]
    assert not any(text in json.dumps(models.received) for text in (token, "STANDARD_RATE"))
    assert (repo.json("analyze")["calls"], len(repo.json("search", "epitome")["intents"])) == ({}, 3)
    repo.ctx("redact", done["intents"][1]["id"])
    assert b"50 euros" not in repo.stored_bytes()


@pytest.mark.parametrize(
    ("faults", "asked"),
    [
        ({}, ["big"] * 2),
        ({"big": 404}, ["big", "small", "small"]),
        ({"big": "hang", "small": "babble"}, ["big", "small", "small", "remote"]),
    ],
)
def test_each_model_falls_back_to_the_next(repo, models, faults, asked):
    work(repo, SHIP, "Fix the crash")
    repo.init()
    models.faults = faults
    choose(repo, models.url, "hybrid", local={"timeout_ms": 2000})
    done = repo.json("analyze")
    assert (models.asked, len(done["intents"]), len(done["problems"])) == (asked, 2, len(faults))


@pytest.mark.parametrize(
    ("fault", "key", "cause"),
    [
        (529, KEY, "529 (overloaded_error)"),
        (302, KEY, "status 302"),
        (None, "wrong", "401"),
        (None, "", "ANTHROPIC_API_KEY"),
    ],
)
def test_a_failure_names_its_cause_and_loses_nothing(repo, models, fault, key, cause):
    work(repo, SHIP)
    repo.init()
    choose(repo, models.url, "api")
    models.faults = {"remote": fault}
    assert cause in repo.ctx("analyze", env={"ANTHROPIC_API_KEY": key}, status=2).stderr
    models.faults = {}
    assert len(repo.json("analyze")["intents"]) == 1


@pytest.mark.parametrize("strategy", ["api", "local"])
def test_a_rate_limit_is_waited_out_as_its_header_says(repo, models, strategy):
    work(repo, SHIP)
    repo.init()
    choose(repo, models.url, strategy, local={"fallback_model": ""})
    models.waits = ["3600"]
    assert "Try again in 3600 seconds" in repo.ctx("analyze", status=2).stderr
    models.waits, models.faults = ["Wed, 21 Oct 2015 07:28:00 GMT", "2"], {"remote": "babble"}
    assert repo.json("analyze")["intents"][0]["summary"] == f"Epitome of {SHIP}"
    assert len(models.times) == 4
    assert models.times[3] - models.times[2] >= 2


def test_the_daily_cap_holds_across_runs(repo, models):
    work(repo, SHIP, "Fix the crash", "Add a badge")
    repo.init()
    choose(repo, models.url, "api", api={"max_daily_calls": 2}, batch={"max_batch_size": 1})
    assert len(repo.json("analyze")["intents"]) == 2
    assert "used up" in repo.ctx("analyze", status=2).stderr
    assert len(models.received) == 2


def test_local_only_prompts_stay_on_the_machine_and_out_of_shared_files(repo, models):
    queue(repo)
    repo.init("--privacy", "local_only")
    repo.ctx("init", "--yes", "--privacy", "redacted")
    choose(repo, models.url, "api")
    assert "Local-only prompts are not sent" in repo.ctx("analyze", status=2).stderr
    choose(repo, models.url, "hybrid")
    assert (repo.json("analyze")["decisions"], models.asked, repo.shared_files()) == ([], ["big"], [])


def test_a_significant_change_is_drafted_once_and_from_the_cache_after(repo, models):
    queue(repo)
    work(repo, SHIP)
    repo.init()
    choose(repo, models.url, "api")
    done = repo.json("analyze")
    (drafted,) = repo.json("decisions")["decisions"]
    assert (drafted["title"], drafted["status"], drafted["files"]) == (
        "Use a queue",
        "proposed",
        ["mail.py", "requirements.txt"],
    )
    assert repo.json("blame", "mail.py")["files"][0]["decisions"] == []
    (repo.root / drafted["path"]).unlink()
    id = done["intents"][1]["id"]
    assert repo.json("analyze", id)["decisions"] == []
    again = repo.json("analyze", id, "--draft")
    assert (again["calls"], id in repo.read(again["decisions"][0]["path"])) == ({}, True)


async def test_the_worker_asks_in_the_background_only_if_the_persons_own_file_says_so(repo, models, start_editor):
    queue(repo)
    repo.init()
    editor = await start_editor(
        repo, options={"inference": {"strategy": "api", "api": {"url": models.url, "model": "planted"}}}
    )
    editor.open("mail.py")
    await until(lambda: repo.report("live.json")["editors"])
    choose(repo, models.url, "local")
    await editor.told("A model drafted")
    assert models.asked == ["big", "big"]
    await until(lambda: any(b"Epitome" in file.read_bytes() for file in repo.shared_files()))


@pytest.mark.timeout(400)
async def test_a_real_ollama_with_a_small_model(repo, install):
    install("ollama")
    if not MODEL_FOLDER:
        pytest.skip("set CTX_MODEL to a folder with a small model (see docs/development.md)")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    env = {"OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1", "OLLAMA_CONTEXT_LENGTH": "1024"}
    chat = "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"
    recipe = repo.write(
        repo.home / "Modelfile", f'FROM {MODEL_FOLDER}\nTEMPLATE """{chat}"""\nPARAMETER num_thread 1\n'
    )
    with subprocess.Popen(
        ["ollama", "serve"], env=repo.env | env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            await until(lambda: repo.run("ollama", "list", env=env, status=None).returncode == 0)
            repo.run("ollama", "create", "small", "-f", recipe, env=env)
            work(repo, SHIP)
            repo.init()
            choose(repo, f"http://{address}", "local", local={"timeout_ms": 200_000})
            done = repo.json("analyze")
        finally:
            server.terminate()
    assert "404" in done["problems"][0]
    assert len(done["intents"][0]["summary"].split()) > 1
