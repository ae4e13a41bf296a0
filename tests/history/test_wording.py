import pytest

from ctx_ls.history.requests import is_follow_up, reason_from
from tests.claude import Session
from tests.code import SHIP, SHIPPING


@pytest.mark.parametrize(
    "prompt", ["yes, do it", "go with 1", "do 1, 2 and 5", "can we add a test?", "好的", "ok, commit"]
)
def test_a_prompt_that_needs_the_earlier_ask(prompt):
    assert is_follow_up(prompt)


@pytest.mark.parametrize(
    "prompt", ["fix the login", "Rename items to lines", "/review", "yes, and cache the tax rates"]
)
def test_a_prompt_that_stands_alone(prompt):
    assert not is_follow_up(prompt)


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
