import pytest

from ctx_ls.agents.common.prompts import dependence
from ctx_ls.history.capture.summaries import reason_from
from tests.claude import Session
from tests.code import LEVY, SHIP, SHIPPING, TAX


@pytest.mark.parametrize(
    ("kind", "prompts"),
    [
        ("answer", ["yes, do it", "go with 1", "do 1, 2 and 5", "好的", "ok, use sqlite", "yes, add the index"]),
        ("sequel", ["can we add a test?", "fix the tests", "make it faster", "ok, commit"]),
        (None, ["fix the login", "/review", "yes, and cache the tax rates", "ok now add a license header"]),
    ],
)
def test_how_much_a_prompt_needs_the_earlier_ask(kind, prompts):
    assert {prompt: dependence(prompt) for prompt in prompts} == dict.fromkeys(prompts, kind)


def test_a_sequel_quotes_earlier_work_but_never_mere_talk(repo):
    Session(repo).ask("Draft a note to my manager").reply("Here.").ask("add tests").write("a.py", TAX)
    session = Session(repo).ask(SHIP).write("ship.py", SHIPPING)
    repo.init()
    session.ask("add tests").write("b.py", "assert shipping(5000) == 0\n")
    assert (repo.why("a.py", "request")[1], repo.why("b.py", "request")[1]) == ("add tests", SHIP)
    assert not any(b"manager" in path.read_bytes() for path in repo.shared_files())


def test_what_a_driving_program_puts_before_a_prompt_is_not_part_of_it(repo):
    preamble = "<system_instruction>\nYou work in a workspace.\n</system_instruction>\n\n"
    rename = "<system-instruction>Rename the branch.</system-instruction>\n"
    quoting = "Put <system_instruction>Be brief.</system_instruction> in the template"
    session = Session(repo).ask(preamble + rename + LEVY).reply("Shall I?").ask(f"{rename}yes").write("tax.py", TAX)
    session.ask(f"{preamble}<system_instruction>Read plan.md.</system_instruction>").write("ship.py", SHIPPING)
    session.ask(preamble + quoting).write("template.py", "STYLE = 'Be brief, and name your sources.'\n")
    repo.init()
    requests = [repo.why(name, "request")[1] for name in ("tax.py", "ship.py", "template.py")]
    assert requests == [LEVY, "Read plan.md.", quoting]


def test_a_turn_of_only_an_image_is_not_the_last_prompts(repo):
    session = Session(repo).ask(LEVY).write("tax.py", TAX).reply("Tax follows the country.")
    session.ask([{"type": "image", "source": {}}]).write("ship.py", SHIPPING).reply("Matched the picture.")
    repo.init()
    assert (repo.why("ship.py")[1], repo.why("tax.py", "reason")[1]) == (None, "Tax follows the country.")


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("Perfect! All 14 tests pass.\n\nTotals are in cents now.", "Totals are in cents now."),
        (
            "I fixed the rounding. Here's a summary of the changes:\n\n## Summary\n\n- Use cents",
            "I fixed the rounding. Use cents",
        ),
        ("Added a retry.\n\n```python\nretry(3)\n```\n\nWant me to commit this?", "Added a retry."),
        ("Done.", "Done."),
    ],
)
def test_the_reason_is_the_closing_message_without_its_filler(message, reason):
    assert reason_from(message) == reason


def test_a_turn_that_is_cut_short_gets_what_the_agent_announced(repo):
    session = Session(repo).ask(SHIP).reply("The limit belongs in one function.").write("ship.py", SHIPPING)
    session.reply("Now the tests.").call("Bash", command="pytest")
    repo.init()
    assert repo.why("ship.py", "reason")[1] == "The limit belongs in one function."
    session.reply("Orders over the limit cost nothing.")
    assert repo.why("ship.py", "reason")[1] == "Orders over the limit cost nothing."
