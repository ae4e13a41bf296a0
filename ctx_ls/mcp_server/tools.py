"""Declares the MCP tools. Each answer is computed from the disk at the time of the call."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from ctx_ls.base.errors import CtxError
from ctx_ls.base.line_ranges import split_target
from ctx_ls.briefing.budget import trimmed_to_fit
from ctx_ls.briefing.json_forms import Answer, decision_json
from ctx_ls.history.catch_up import QUICK_SECONDS
from ctx_ls.mcp_server import answers
from ctx_ls.mcp_server.tool_set import ToolSet
from ctx_ls.project import Project
from ctx_ls.store.layout import find_root

Tokens = Annotated[int, Field(ge=1)]
Count = Annotated[int, Field(ge=1, le=20)]
Fidelity = Literal["full", "minimal", "selective", "filtered", "metadata"]
_PARTIAL = "The history is still being indexed, so recorded prompts may be missing; ask again in a minute."


def _relative(project: Project, given: str) -> str:
    path = Path(os.path.realpath(project.root / given.replace("\0", "")))
    if not path.is_relative_to(project.root) or ".git" in path.relative_to(project.root).parts:
        raise CtxError(f"{given} is outside this repository's files; give a path from its root.")
    return path.relative_to(project.root).as_posix()


def tools_of(project: Project) -> ToolSet:
    # Some clients start their servers in the home folder, where "no findings" would be believed.
    outside = f"This is about {project.root}, which is no repository; start it as `ctx mcp FOLDER`."
    tools = ToolSet("" if find_root(project.root) else outside)
    read_only, relative = tools.tool(readOnlyHint=True), partial(_relative, project)

    def result(find: Callable[[], Answer], tokens: int, *, with_history: bool = False) -> Answer:
        # The worker is building a cold index, and the agent should not wait for that.
        is_partial = with_history and project.layout.writable and project.index.is_far_behind()
        if with_history and not is_partial:
            project.catch_up.attempt(QUICK_SECONDS)
        return trimmed_to_fit(({"warning": _PARTIAL} if is_partial else {}) | find(), tokens)

    @read_only
    def get_project_context(max_tokens: Tokens = 1500) -> Answer:
        """The project's stack, constraints, decisions and recent work."""
        return result(
            lambda: project.overview.of_project(project.finding_queries.for_agent()), max_tokens, with_history=True
        )

    @read_only
    def search_decisions(query: str = "", max_tokens: Tokens = 1000) -> Answer:
        """Decision records, by words or id."""
        find = project.decision_queries.find_reviewed
        return result(lambda: {"decisions": list(map(decision_json, find(query)))}, max_tokens)

    @read_only
    def get_intent_for_file(
        path: str, line: int | None = None, end_line: int | None = None, max_tokens: Tokens = 1500
    ) -> Answer:
        """Why a file, or some of its lines, exists: the requests, commits and decisions behind it."""
        return result(
            lambda: answers.intent_for_file(project, relative(path), line, end_line), max_tokens, with_history=True
        )

    @read_only
    def check_constraints(path: str | None = None, content: str | None = None, max_tokens: Tokens = 1000) -> Answer:
        """The rules for a path, and their violations: in the proposed content, or else on disk."""
        return result(lambda: answers.check_constraints(project, path and relative(path), content), max_tokens)

    @tools.tool(destructiveHint=False)
    def log_intent(text: str, files: list[str] | None = None, max_tokens: Tokens = 200) -> Answer:
        """Records why a change was made. Each file is PATH or PATH:LINE-LINE."""

        def record() -> Answer:
            targets = [(relative(name), lines) for name, lines in map(split_target, files or [])]
            intent = project.notes.record(text, targets)
            return {"id": intent.id, "files": intent.files}

        return result(record, max_tokens)

    @read_only
    def get_findings(
        path: str | None = None,
        tier: Literal["immediate", "relevant", "background", "all"] | None = None,
        category: str | None = None,
        id: str | None = None,
        fix: bool = False,
        fidelity: Fidelity | None = None,
        depth: Literal["standard", "deep"] = "standard",
        max_tokens: Tokens = 2000,
    ) -> Answer:
        """What is wrong now. `id` fetches one finding; with `fix`, also its code, rules and history.
        `fidelity` makes a packet for a subagent: minimal (counts), metadata (counts and ids), selective (one
        category), filtered (batches by severity, for a review of that `depth`) or full."""

        def find() -> Answer:
            within = path and relative(path)
            if fix and not id:
                raise CtxError("`fix` needs the `id` of a finding.")
            if not (id or fidelity):
                return answers.findings(project, within, tier, category)
            return project.handoffs.hand_off(
                fidelity,
                depth=depth,
                finding=id or None,
                fix=id if fix else None,
                paths=[within] if within else [],
                categories=[category] if category else [],
                tier=tier,
                trim=lambda packet: trimmed_to_fit(packet, max_tokens),
            )

        return result(find, max_tokens, with_history=fix)

    @read_only
    def get_editor_context(max_tokens: Tokens = 800) -> Answer:
        """The person's active file, selection and unsaved files; and agents' recent commands and files."""
        return result(lambda: project.overview.of_editors(project.findings.publisher), max_tokens)

    @read_only
    def get_relevant_context(query: str, max_tokens: Tokens = 2000) -> Answer:
        """For a task: its likely files and their best code, its rules and decisions, and earlier attempts."""
        return result(lambda: answers.relevant_context(project, query, max_tokens), max_tokens, with_history=True)

    @read_only
    def ask_history(question: str, limit: Count = 3, all_projects: bool = False, max_tokens: Tokens = 1000) -> Answer:
        """Passages of commits, conversations, notes and decisions that answer a question or match an error."""
        return result(
            lambda: answers.history(project, question, limit, all_projects=all_projects), max_tokens, with_history=True
        )

    return tools
