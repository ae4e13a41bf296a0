import json
import os
import re
import sys
from pathlib import Path

import pytest

from ctx_ls.cli.command_table import COMMANDS
from ctx_ls.cli.main import parser_for
from ctx_ls.settings.personal import PersonalSettings
from ctx_ls.settings.team import ProjectSettings
from ctx_ls.settings.values import SettingsModel
from tests.claude import Session
from tests.code import SHIP, SHIPPING
from tests.sandbox import BIN
from tests.terminal import in_terminal

CHECKOUT = Path(__file__).parent.parent
INTENT = {
    "id",
    "prompt",
    "request",
    "reason",
    "agent",
    "session",
    "author",
    "timestamp",
    "files",
    "category",
    "outcome",
}


def test_the_demo_shows_the_main_job_and_touches_nothing(repo, home):
    Session(repo).ask(SHIP)
    shown = repo.ctx("demo").stdout
    assert all(words in shown for words in ("Why:", "Decision:", "F401", "live.json", "Diagnostics left: 0"))
    assert repo.stored_bytes() == b""


def test_the_promised_json(repo):
    Session(repo).ask(SHIP).write("src/ship.py", SHIPPING)
    repo.init()
    answer = repo.json("blame", "ship.py:2-3", cwd="src")
    ((id, intent),) = answer["intents"].items()
    (file,) = answer["files"]
    assert (file["path"], file["decisions"]) == ("src/ship.py", [])
    assert file["ranges"][0].items() >= {"start": 2, "end": 3, "intent": id, "evidence": "edit"}.items()
    assert intent.keys() >= INTENT
    assert repo.json("search", "euros")["intents"] == [intent]
    assert repo.json("log")["intents"][0].items() >= intent.items()


def test_a_terminal_gets_a_question_a_bar_and_colour_but_no_stored_escapes(repo):
    Session(repo).ask("Ship \x1b]0;title\x07[bold]free[/bold] \x1b[2J").write("ship.py", SHIPPING)
    assert "not being captured" in in_terminal(repo, "init", "--import-history", typed="n\n")
    screen = in_terminal(repo, "init", "--import-history", typed="y\n")
    assert "Reading agents' logs" in screen
    assert "1 prompt and 1 edit" in screen
    screen = in_terminal(repo, "blame", "ship.py")
    assert "\x1b[33m" in screen
    assert "[bold]free[/bold]" in screen
    assert not any(escape in screen for escape in ("\x1b]", "\x1b[2J", "\x07"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["blame", "nothing.py"], "does not exist"),
        (["blame", "a.py:9"], "has no line 9"),
        (["blame", "a.py:2-1"], "names no lines"),
        (["blame", "a.bin"], "binary file"),
        (["blame", ".."], "is outside"),
        (["blame"], "Name a file"),
        (["log", "--since", "whenever"], "neither an age nor a date"),
        (["log", "--limit", "-1"], "positive"),
        (["log", "A note"], "run `ctx init` first"),
        (["import"], "no store yet"),
        (["archive"], "no store yet"),
        (["frobnicate"], "invalid choice"),
    ],
)
def test_an_error_is_one_line_and_status_2(repo, arguments, cause):
    repo.write("a.py", "x = 1\ny = 2\n")
    repo.write("a.bin", b"\0\1")
    result = repo.ctx(*arguments, "--json", status=2)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert cause in result.stderr


def test_every_command_option_and_setting_is_documented():
    def settings(model):
        for name, field in model.model_fields.items():
            is_section = isinstance(field.annotation, type) and issubclass(field.annotation, SettingsModel)
            yield from (f"{name}.{each}" for each in settings(field.annotation)) if is_section else [name]

    manual = (CHECKOUT / "docs/reference/commands.md").read_text()
    for name, entry in COMMANDS.items():
        command = parser_for(name, entry.load())
        assert f"ctx {name}" in manual
        assert f"  ctx {name}" in command.format_help()
        options = [action.option_strings[0] for action in command._actions[1:] if action.option_strings]
        assert [option for option in options if option not in manual] == []
    manual = (CHECKOUT / "docs/reference/settings.md").read_text()
    names = [re.sub(r"^modes\.\w+", "modes.MODE", name) for name in settings(PersonalSettings)]
    assert [name for name in (*settings(ProjectSettings), *names) if f"`{name}`" not in manual] == []


def test_every_link_in_the_manual_resolves():
    def prose(page):
        return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))

    def anchors(page):
        titles = re.findall(r"(?m)^#+ (.+)", prose(page))
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    broken = []
    for page in (CHECKOUT / "README.md", *(CHECKOUT / "docs").rglob("*.md")):
        for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', prose(page)):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((str(page.relative_to(CHECKOUT)), link))
    assert broken == []


def test_the_help_fits_one_screen_and_names_every_command(repo):
    lines = repo.ctx("--help").stdout.splitlines()
    assert len(lines) <= 50 and max(map(len, lines)) <= 80
    named = {name for line in lines for name in re.split(r",\s*|\s{2,}|also: ", line)}
    assert COMMANDS.keys() <= named
    assert repo.ctx().stdout.splitlines() == lines
    assert "findings dismiss" in repo.ctx("findings", "--help").stdout
    assert "try `ctx blame`" in repo.ctx("blam", status=2).stderr
    assert "`ctx add decision` or `ctx add constraint`" in repo.ctx("add", status=2).stderr


@pytest.mark.parametrize("style", ["", "FORCE_COLOR=1"])
def test_a_blocker_fails_the_check_though_its_reader_leaves(repo, style):
    repo.write("a.py", "".join(f"print(undefined_{number}_{'x' * 200})\n" for number in range(600)))
    done = repo.run("bash", "-o", "pipefail", "-c", f"{style} ctx check --all | head -1", status=1)
    assert "Error" not in done.stderr


def test_closed_and_full_streams(repo):
    repo.init()
    assert repo.run("bash", "-c", "ctx log >&-").stderr == ""
    assert "Describe the task" in repo.run("bash", "-c", "ctx pack - <&-", status=2).stderr
    if os.path.exists("/dev/full"):
        assert repo.run("bash", "-c", "ctx log >/dev/full", status=2).stderr.count("\n") == 1


def test_one_word_is_recorded_with_the_way_to_take_it_back(repo):
    repo.init()
    done = repo.ctx("log", "auth", "--json")
    id = json.loads(done.stdout)["intents"][0]["id"][:8]
    assert all(each in done.stderr for each in ('"auth"', "published", f"`ctx redact {id}`", "`ctx search auth`"))
    repo.ctx("redact", id)
    assert repo.prompts() == []
    assert repo.ctx("log", "Use auth").stderr == ""


def test_one_word_is_asked_about_at_a_terminal(repo):
    repo.init()
    assert "ctx search auth" in in_terminal(repo, "log", "auth", typed="\n")
    assert "[y/N]" in in_terminal(repo, "log", "agreed", typed="y\n")
    assert "[y/N]" not in in_terminal(repo, "log", "unasked", "--yes")
    assert repo.prompts() == ["agreed", "unasked"]


def test_a_slip_neither_records_a_path_nor_overwrites_it(repo):
    repo.write("ship.py", SHIPPING)
    repo.init()
    assert "ctx log --file ship.py" in repo.ctx("log", "ship.py", status=2).stderr
    assert "not a web page" in repo.ctx("report", "--output", "ship.py", status=2).stderr
    assert (repo.prompts(), repo.read("ship.py")) == ([], SHIPPING)
    for _ in range(2):
        repo.ctx("report", "--output", "page")


def test_blame_points_to_a_repository_within(repo):
    repo.write("lib/ship.py", SHIPPING)
    repo.git("init", "-q", "lib")
    assert "repository of its own" in repo.ctx("blame", "lib/ship.py").stderr


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere file names are Unicode in every locale.")
def test_a_name_that_cannot_be_spelled_is_explained(repo):
    repo.write("é.py", SHIPPING)
    repo.init()
    repo.ctx("log", "Agreed with marketing", "--file", "é.py")
    repo.git("add", "-A")
    repo.git("commit", "-m", "Ship")
    ascii_only = {"LANG": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "CTX_DEBUG": ""}
    assert "set PYTHONUTF8=1" in repo.ctx("blame", "é.py", env=ascii_only, status=2).stderr
    assert "marketing" in repo.ctx("blame", "é.py", env=ascii_only | {"PYTHONUTF8": "1"}).stdout
    repo.ctx("log", "Free → 送料無料", "--file", "é.py")
    assert "Free → 送料無料" in repo.ctx("log", env=ascii_only).stdout
    assert "Free ? ????" in repo.ctx("log", env={"PYTHONIOENCODING": "ascii"}).stdout
    latin = repo.write(os.fsdecode(b"caf\xe9.py"), SHIPPING)
    assert "its name is not valid UTF-8" in repo.run(BIN / "ctx", "check", latin.name, status=2).stderr
