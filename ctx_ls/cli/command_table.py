"""The list of `ctx` commands, from which `ctx --help` is made. A command's module is imported only when it runs."""

import importlib
import textwrap
from typing import NamedTuple

from ctx_ls.cli.arguments import Command


class Entry(NamedTuple):
    target: str
    """`module:function`, within `ctx_ls.cli`."""
    summary: str
    is_main: bool = False
    """`ctx --help` describes the main commands, and only names the others."""

    def load(self) -> Command:
        module, name = self.target.split(":")
        command: Command = getattr(importlib.import_module(f"ctx_ls.cli.{module}"), name)
        return command


GROUPS = {
    "Start here": {
        "demo": Entry("demo.tour:demo", "see the main job work, in a scratch project", True),
        "init": Entry("init:init", "create .context/ and start capturing your prompts", True),
        "blame": Entry("blame:blame", "show the prompt behind each line", True),
        "check": Entry("check:check", "run the checkers, and show what is wrong now", True),
        "install": Entry("install:install", "add an agent's hooks and MCP server, or the git hook", True),
    },
    "Read and record history": {
        "log": Entry("intents:log", "list recent intents, or record a reason yourself", True),
        "search": Entry("intents:search", "search prompts, reasons and file names", True),
        "report": Entry("report:report", "write one HTML page that shows why the code is there", True),
        "import": Entry("init:import_logs", "read your agents' logs, past and new"),
        "export": Entry("export:export", "print an Agent Trace record for HEAD"),
        "analyze": Entry("analyze:analyze", "have your chosen model summarise intents and draft decisions"),
        "trailers": Entry("export:trailers", "add Context-Intent trailers to a commit message, as the git hook does"),
    },
    "Work through findings": {
        "findings": Entry("findings:findings", "show the stored findings, by tier", True),
        "trust": Entry("check:trust", "let this repository's own linters and tests run", True),
        "findings dismiss": Entry("dismissals:dismiss", "hide findings or a rule"),
        "findings snooze": Entry("dismissals:snooze", "hide findings or a rule for a while"),
        "findings restore": Entry("dismissals:restore", "undo a dismissal, or list them"),
        "findings raise": Entry("dismissals:raise_category", "raise a category for a while, for editors and agents"),
        "findings add": Entry("findings:add", "store a report: SARIF, JUnit XML, Cobertura, Clover, LCOV or JSON"),
        "findings clear": Entry("findings:clear", "remove the findings that one source added"),
        "stats": Entry("dismissals:stats", "show how often findings interrupted you, and what you did about them"),
    },
    "Write down what the team has decided": {
        "decisions": Entry("decisions:decisions", "list the decision records", True),
        "constraints": Entry("constraints:constraints", "list the team's rules", True),
        "add decision": Entry("decisions:add", "start a decision record"),
        "add constraint": Entry("constraints:add", "add a rule to constraints.yaml"),
        "scan": Entry("scan:scan", "show the project's stack, parts, symbols and TODOs"),
        "score": Entry("summaries:score", "rate what is written down here, and say how to raise it"),
    },
    "Brief a coding agent": {
        "pack": Entry("briefing:pack", "print the rules, decisions and code that a task needs", True),
        "sync": Entry("summaries:sync", "update our block in CLAUDE.md, AGENTS.md and Cursor's rules", True),
        "lock": Entry("summaries:lock", "bring .context/context.lock up to date"),
        "revive": Entry("briefing:revive", "show what an agent would be told of earlier conversations"),
        "handoff": Entry("briefing:handoff", "print a lean JSON packet of findings for another agent"),
        "mcp": Entry("mcp:mcp", "serve MCP on stdio, for an agent"),
        "uninstall": Entry("install:uninstall", "remove an agent's hooks and MCP server, or the git hook"),
    },
    "Look after the store": {
        "redact": Entry("upkeep:redact", "remove intents from every file and index, for good", True),
        "archive": Entry("upkeep:archive", "compress old records"),
        "audit": Entry("upkeep:audit", "show the audit log, newest first"),
        "rebuild-index": Entry("upkeep:rebuild_index", "build the index again from the records"),
        "keep-logs": Entry("install:keep_logs", "set your agents to stop deleting their old logs"),
    },
}
COMMANDS = {name: entry for group in GROUPS.values() for name, entry in group.items()}


def overview() -> str:
    """Returns the text of `ctx --help`."""
    parts = ["usage: ctx COMMAND [OPTIONS]\n\nShows why code is there, and what matters now."]
    for title, group in GROUPS.items():
        lines = [f"  {name:13}{entry.summary}" for name, entry in group.items() if entry.is_main]
        # A no-break space keeps a command of two words on one line.
        if others := ", ".join(name.replace(" ", "\xa0") for name, entry in group.items() if not entry.is_main):
            wrapped = textwrap.wrap(others, 80, initial_indent="  also: ", subsequent_indent=" " * 8)
            lines += [line.replace("\xa0", " ") for line in wrapped]
        parts.append("\n".join([f"{title}:", *lines]))
    parts.append(
        "`ctx COMMAND --help` gives a command's options and examples; also try --version.\n"
        "Exit status: 0 for success, 1 if `ctx check` found a blocker, 2 for an error."
    )
    return "\n\n".join(parts)
