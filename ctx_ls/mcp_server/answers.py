"""Renders the answers of the MCP tools. Every list has what matters most first, because its end may be cut off."""

from ctx_ls.base.clock import local_date
from ctx_ls.base.errors import CtxError
from ctx_ls.base.yaml_writing import without_blanks
from ctx_ls.briefing.budget import compact, tokens_in
from ctx_ls.briefing.json_forms import (
    Answer,
    constraint_json,
    decision_json,
    explanation_json,
    finding_json,
    intent_json,
    stories_json,
)
from ctx_ls.briefing.pack.packing import PRESETS, best_chunks
from ctx_ls.briefing.wording import AS_DATA
from ctx_ls.findings.checkers.constraints import ConstraintChecker
from ctx_ls.knowledge.scan.profile import profile_of
from ctx_ls.other_projects import ask_everywhere
from ctx_ls.project import Project
from ctx_ls.queries.ask import HistoryAnswers, require_question
from ctx_ls.queries.constraints import rules_for, violations
from ctx_ls.queries.findings import FindingFilter
from ctx_ls.queries.lines import Target
from ctx_ls.store.layout import is_within

_MAX_FILES = 10
_WALK_SECONDS, _INDEXING_SECONDS = 5, 10


def intent_for_file(project: Project, path: str, first: int | None, last: int | None) -> Answer:
    first = 1 if first is None and last else first
    if first is not None and not 1 <= first <= (last or first):
        raise CtxError(f"{path} has no line {first}{f' to {last}' if last else ''}; lines count upwards from 1.")
    lines = None if first is None else range(first - 1, last or first)
    file = project.lines.explain(Target(path, lines), all_commits=bool(lines))
    told = project.stories.tell_of(file.history, lines, _WALK_SECONDS)
    return (
        {"path": path, "why": stories_json(told)}
        | explanation_json(file, project.intents)
        | without_blanks({"unseen": told.unseen})
    )


def history(project: Project, question: str, limit: int, *, all_projects: bool) -> Answer:
    def ask(each: Project) -> HistoryAnswers:
        return each.questions.ask(question, limit, seconds=_INDEXING_SECONDS)

    require_question(question)
    if all_projects and not project.preferences.current().agents_ask_all_projects:
        raise CtxError("Other projects are closed to agents, unless the person sets `agents_ask_all_projects`.")
    found = ask_everywhere(project, limit, ask) if all_projects else ask(project)
    listed = [
        without_blanks(
            {name: getattr(each, name) for name in ("kind", "id", "title", "excerpt", "author", "status")}
            | {"date": (each.time and local_date(each.time)) or None, "files": each.files[:3]}
            | {
                "commits": [sha for sha in each.commits[:2] if sha != each.id],
                "project": each.project and each.project.name,
            }
            | {"replaced_by": each.replaced_by and each.replaced_by._asdict()}
        )
        for each in found.answers
    ]
    unfinished = "" if found.is_complete else "Older history is not indexed yet; ask again to search more of it."
    remarks = {"words_found_nowhere": found.missing[:8], "unseen": unfinished}
    return {"note": AS_DATA, "confident": found.confident, "answers": listed} | without_blanks(remarks)


def check_constraints(project: Project, path: str | None, content: str | None) -> Answer:
    """Checks a text that is proposed for the path, or else the files on disk."""
    files = [each.path for each in project.lines.targets(path)] if path else []
    if content is None:
        project.findings.disk.check(files)
        stored = project.finding_queries.for_agent(FindingFilter(categories=["constraint"]))
        broken = [finding_json(each) for each in stored if is_within(each.file, [path or "."])]
    elif not path:
        raise CtxError("Give the path that this content is for, because rules depend on it.")
    else:
        checker = ConstraintChecker(project.findings.context)
        broken = [
            without_blanks(
                problem.model_dump(include={"line", "cell", "cell_line", "code", "message", "blocking"})
                | {"is_new": is_new, "suggestion": fix and fix.title}
            )
            for (problem, fix), is_new in violations(checker, path, checker.text(path), content)
        ]
    return {
        "ok": not any(each.get("blocking") and each.get("is_new") for each in broken),
        "violations": broken,
        "constraints": [constraint_json(each) for _, each in rules_for(project.constraints, files)],
    } | without_blanks({"rules_that_cannot_run": [fault.named for fault in project.constraints.rulebook.faults]})


def findings(project: Project, path: str | None, tier: str | None, category: str | None) -> Answer:
    """Without a tier or a category, background findings are only counted."""
    queries = project.finding_queries
    found = queries.for_agent(FindingFilter([path] if path else [], categories=[category.lower()] if category else []))
    listed = [each for each in found if tier or category or each.tier != "background"]
    listed = list(filter(FindingFilter(tier=tier).matches, listed))
    return {"findings": list(map(finding_json, listed)), "not_listed": len(found) - len(listed)} | without_blanks(
        {"unsaved_files": queries.unsaved_files(), "turned_off": not project.findings.publisher.is_on}
    )


def relevant_context(project: Project, query: str, tokens: int) -> Answer:
    """Returns the context for a task, and fills the remaining tokens with code."""
    ranked = project.file_ranker.rank(query, profile_of(project.scan, project.notice).files)
    files = [each.path for each in ranked[:_MAX_FILES]]
    answer = {
        "files": files,
        "constraints": [
            constraint_json(each) for each in project.constraints.active() if any(map(each.binds, files[:5]))
        ],
        "decisions": list(map(decision_json, project.decision_queries.relevant_to(query, files[:3]))),
        "history": [
            intent_json(each.intent) | {"files": each.files[:5]} for each in project.revival.retrieve(query, (), 3)
        ],
        "failed_commands": [
            {"command": each.name, "exit_code": each.exit_code, "error": each.detail}
            for each in project.memory.open_failures(None)[:2]
        ],
        "chunks": [],
    }
    usual = PRESETS["normal"]
    # Where no code fits, the usual amount is cut afterwards, and so counted as omitted.
    for room in (tokens - tokens_in(compact(answer)), usual.tokens):
        if chunks := best_chunks(project.scan, ranked, room, usual.spread, lambda chunk: compact(chunk._asdict())):
            break
    return answer | {"chunks": [chunk._asdict() for chunk in chunks]}
