"""Lists the `ctx` commands, and builds `ctx --help`. A command's module is imported only when it runs."""

import importlib
import textwrap
from typing import NamedTuple

from ctx_ls.cli.arguments import Command


class Listing(NamedTuple):
    target: str
    """The command's `module:function`, within `ctx_ls.cli`."""
    summary: str
    is_main: bool = False
    """`ctx --help` describes the main commands, and only names the others."""

    def load(self) -> Command:
        module, name = self.target.split(":")
        command: Command = getattr(importlib.import_module(f"ctx_ls.cli.{module}"), name)
        return command


GROUPS = {
    "Start here": {
        "why": Listing("why:why", "tell why a line exists, in any git repository", True),
        "ask": Listing("ask:ask", "ask the project's history a question", True),
        "demo": Listing("demo.tour:demo", "see the main job work, in a scratch project", True),
        "init": Listing("init:init", "create .context/ and start capturing your prompts", True),
        "review": Listing("review:review", "tell what a change does, and which fixes it takes back", True),
        "check": Listing("check:check", "run the checkers, and show what is wrong now", True),
        "install": Listing("install:install", "add an agent's hooks and MCP server, or the git hook", True),
    },
    "Read and record history": {
        "show": Listing("show:show", "open an intent, a commit or a decision, and find its code", True),
        "blame": Listing("blame:blame", "show the prompt behind each line of a file", True),
        "log": Listing("intents:log", "list recent intents, or record a reason yourself", True),
        "search": Listing("intents:search", "search prompts, reasons and file names", True),
        "report": Listing("report:report", "write one HTML page that shows why the code is there", True),
        "import": Listing("init:import_logs", "read your agents' logs, past and new"),
        "export": Listing("export:export", "print an Agent Trace record for HEAD"),
        "analyze": Listing("analyze:analyze", "have your chosen model summarise intents and draft decisions"),
        "trailers": Listing("export:trailers", "add Context-Intent trailers to a commit message, as the git hook does"),
    },
    "Work through findings": {
        "findings": Listing("findings:findings", "show the stored findings, by tier", True),
        "trust": Listing("check:trust", "let this repository's own linters and tests run", True),
        "findings dismiss": Listing("dismissals:dismiss", "hide findings or a rule"),
        "findings snooze": Listing("dismissals:snooze", "hide findings or a rule for a while"),
        "findings restore": Listing("dismissals:restore", "undo a dismissal, or list them"),
        "findings raise": Listing("dismissals:raise_category", "raise a category for a while, for editors and agents"),
        "findings add": Listing("findings:add", "store a report: SARIF, JUnit XML, Cobertura, Clover, LCOV or JSON"),
        "findings clear": Listing("findings:clear", "remove the findings that one source added"),
        "stats": Listing("dismissals:stats", "show how often findings interrupted you, and what you did about them"),
    },
    "Write down what the team has decided": {
        "decisions": Listing("decisions:decisions", "list the decision records", True),
        "constraints": Listing("constraints:constraints", "list the team's rules", True),
        "add decision": Listing("decisions:add", "start a decision record"),
        "add constraint": Listing("constraints:add", "add a rule to constraints.yaml"),
        "proposals": Listing("proposals:proposals", "list what was inferred and waits for you, with its evidence"),
        "proposals accept": Listing("proposals:accept", "put proposals in force, by name or one by one"),
        "proposals reject": Listing("proposals:reject", "delete proposals"),
        "scan": Listing("scan:scan", "show the project's stack, parts, symbols and TODOs"),
        "score": Listing("summaries:score", "rate what is written down here, and say how to raise it"),
    },
    "Brief a coding agent": {
        "pack": Listing("briefing:pack", "print the rules, decisions and code that a task needs", True),
        "sync": Listing("summaries:sync", "update our block in CLAUDE.md, AGENTS.md and Cursor's rules", True),
        "lock": Listing("summaries:lock", "bring .context/context.lock up to date"),
        "revive": Listing("briefing:revive", "show what an agent would be told of earlier conversations"),
        "handoff": Listing("briefing:handoff", "print a lean JSON packet of findings for another agent"),
        "mcp": Listing("mcp:mcp", "serve MCP on stdio, for an agent"),
        "agents": Listing("agents:agents", "list your agents, their logs, and what is installed for them"),
        "uninstall": Listing("install:uninstall", "remove an agent's hooks and MCP server, or the git hook"),
    },
    "Look after the store": {
        "share": Listing("share:share", "read what you are about to share, and hold prompts back", True),
        "redact": Listing("upkeep:redact", "remove intents from every file and index, for good", True),
        "archive": Listing("upkeep:archive", "compress old records"),
        "audit": Listing("upkeep:audit", "show the audit log, newest first"),
        "rebuild-index": Listing("upkeep:rebuild_index", "build the index again from the records"),
        "keep-logs": Listing("install:keep_logs", "set your agents to stop deleting their old logs"),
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
        "Exit status: 0 for success, 1 if a check found something, 2 for an error."
    )
    return "\n\n".join(parts)
