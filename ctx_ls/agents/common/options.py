"""Reads the tools with which an agent offers choices or a plan. Those that were dropped leave no other trace."""

from collections.abc import Iterator, Mapping

from ctx_ls.agents.common.log_events import Offer

OFFERING_TOOLS = ("AskUserQuestion", "request_user_input", "ask_user", "ExitPlanMode")


def options_in(time: float, arguments: object, answers: object = None) -> Iterator[Offer]:
    """The clients' tools for asking all have one shape. `answers` may give the chosen label for each question."""
    if not isinstance(arguments, dict):
        return
    if isinstance(plan := arguments.get("plan"), str):
        yield Offer(time, plan)
    for question in _objects(arguments.get("questions")):
        text = str(question.get("question", ""))
        offered = [
            f"- {each.get('label', '')}: {each.get('description', '')}" for each in _objects(question.get("options"))
        ]
        chosen = answers.get(text) if isinstance(answers, dict) else None
        yield Offer(time, "\n".join([text, *offered, *([f"Chosen: {chosen}"] if chosen else [])]))


def _objects(value: object) -> list[Mapping[str, object]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
