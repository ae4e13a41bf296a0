"""A note stays with its line while the line's value changes, and never moves to another."""

import json
import shutil

import pytest

from tests.claude import Session

NOTE = "The gateway drops idle sockets"
LIMITS = "import os\n\nRETRY_SECONDS = 30\nDEBUG = False\n"
SERVICES = "web:\n  image: shop\n  timeout: 30\n  retries: 3\ndb:\n  image: shop\n  timeout: 30\n  retries: 3\n"
SECTIONS = "[web]\ntimeout = 30\nretries = 3\n\n[db]\ntimeout = 60\nretries = 3\n"
STEPS = "def poll():\n    connect()\n    sleep(1)\n    sleep(2)\n    sleep(4)\n    close()\n"


def note(repo, text, lines, path="file.txt"):
    repo.write(path, text)
    repo.init()
    repo.ctx("log", NOTE, "--file", f"{path}:{lines}")


def noted(repo, path="file.txt"):
    return [line for line, prompt in repo.why(path).items() if prompt == NOTE]


@pytest.mark.parametrize(
    ("text", "line", "old", "new"),
    [
        (LIMITS, 3, "30", "50"),
        (LIMITS, 3, "30", "30 * 2  # doubled"),
        (LIMITS, 3, " = 30", ': int = int(os.environ.get("RETRY_SECONDS", 45))'),
        (LIMITS, 3, "30\nDEBUG = False", "5\nDEBUG = True"),
        (LIMITS, 4, "False", "True"),
        (SERVICES, 3, "30", "50"),
        (SECTIONS, 2, "30", "60"),
        (STEPS, 4, "2", "2.5"),
        ("start();\nsetTimeout(stop, 300);\n", 2, "300", "5 * 1000"),
        ("start()\nlog.setLevel(logging.INFO)\n", 2, "INFO", "DEBUG"),
        ("PORT=80\n", 1, "80", "8080"),
        ("export URL=http://a.example/x\nexport MODE=dev\n", 1, "http://a.example/x", "https://b.example"),
        ('{\n  "name": "shop",\n  "private": true\n}\n', 2, "shop", "the whole shop"),
        ("func f() {\n\twait := 30 * time.Second\n\trun(wait)\n}\n", 2, "30 * time.Second", "time.Minute"),
        ("const a = 1;\nconst mode = 'fast';\nconst b = 2;\n", 2, "'fast'", '"very slow"'),
        ("def fetch(url, timeout=30):\n    return get(url, timeout)\n", 1, "30", "None"),
        ("def f(n):\n    if n > 3:\n        return 0\n", 2, "3", "-10"),
        ("flask==2.0.1\nrequests==2.31.0\n", 2, "2.31.0", "2.32"),
        ("#define A 1\n#define SIZE 0x10\n", 2, "0x10", "64"),
        ('HOSTS = [\n    "a",\n    "b",\n    "c",\n]\n', 3, '"b"', '"d"'),
    ],
)
def test_a_value_is_edited(repo, text, line, old, new):
    note(repo, text, line)
    repo.write("file.txt", text.replace(old, new, 1))
    assert noted(repo) == [line]


@pytest.mark.parametrize(
    ("text", "line", "old", "new"),
    [
        (LIMITS, 3, "RETRY_SECONDS = 30\n", ""),
        (LIMITS, 3, "RETRY_SECONDS", "POOL_SIZE"),
        (LIMITS, 3, "RETRY", "# RETRY"),
        (LIMITS, 1, "os", "sys"),
        (SERVICES, 3, "  timeout: 30\n", ""),
        (SERVICES, 3, "web:\n  image: shop\n  timeout: 30\n  retries: 3\n", ""),
        (SECTIONS, 2, "[web]\ntimeout = 30\nretries = 3\n", ""),
        (STEPS, 4, "    sleep(2)\n", ""),
        (STEPS, 4, "    sleep(2)\n    sleep(4)\n", "    sleep(8)\n"),
        ("const a = 1;\nconst mode = 3;\nconst b = 2;\n", 2, "mode", "size"),
        ('start();\nset("port", 80);\nstop();\n', 2, '"port", 80', '"size", 9'),
    ],
)
def test_a_line_is_deleted_or_replaced(repo, text, line, old, new):
    note(repo, text, line)
    repo.write("file.txt", text.replace(old, new, 1))
    assert noted(repo) == []


def test_edits_in_a_row_by_a_person_and_an_agent(repo):
    note(repo, LIMITS, "3-4")
    repo.write("file.txt", "# Limits\n" + LIMITS.replace("30", "40").replace("DEBUG", "POOL = 2\nDEBUG"))
    repo.commit()
    Session(repo).ask("Wait longer").edit("file.txt", "40", "90")
    assert noted(repo) == [4, 6]
    answer = repo.json("blame", "file.txt:4")
    assert [answer["intents"][id]["prompt"] for id in answer["files"][0]["ranges"][0]["earlier"]] == ["Wait longer"]


def test_a_newer_note_leads(repo):
    note(repo, LIMITS, 3)
    repo.write("file.txt", LIMITS.replace("30", "40"))
    repo.ctx("log", "The new gateway is slower", "--file", "file.txt:3")
    repo.write("file.txt", LIMITS)
    assert repo.why("file.txt")[3] == "The new gateway is slower"


@pytest.mark.parametrize(("name", "is_committed"), [("const wait", True), ("wait", False)])
def test_a_note_that_was_stored_without_names(repo, name, is_committed):
    text = f"start()\n{name} = 30\nstop()\n"
    note(repo, text, 2)
    for file in repo.shared_files():
        records = list(map(json.loads, file.read_text().splitlines()))
        for record in records:
            del record.get("hunks", [])[1:]
        file.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    for folder in (".git/ctx", ".context/.ctxd"):
        shutil.rmtree(repo.root / folder)
    if is_committed:
        repo.commit()
    repo.write("file.txt", text.replace("30", "50"))
    repo.commit()
    assert noted(repo) == [2]
    repo.write("file.txt", text.replace("wait", "size"))
    assert noted(repo) == []
