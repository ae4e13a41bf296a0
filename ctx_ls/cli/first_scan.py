"""The part of `ctx init` that scans the project, and proposes decisions, constraints and terms."""

from typing import Any

from ctx_ls.base.errors import CtxError
from ctx_ls.base.text import count, one_line
from ctx_ls.briefing.lock.file import LOCK_FILE
from ctx_ls.briefing.wording import summary_lines
from ctx_ls.cli.terminal import progress, say, warn
from ctx_ls.knowledge.bootstrap.proposals import propose
from ctx_ls.project import Project

_SHOWN = 16


def first_scan(project: Project, *, quiet: bool) -> dict[str, Any]:
    """Only where there is no lock yet, so that a second `ctx init` brings back nothing that someone deleted."""
    if project.layout.inside(LOCK_FILE).exists():
        return {}
    with progress("Scanning") as report:
        profile = project.shared_knowledge.profile(report)
    decisions, rules, terms = propose(project.layout, project.git, profile, project.decisions)
    project.index.refresh()
    try:
        project.context_lock.write(project.context_lock.build(profile))
    except CtxError as error:
        warn(f"There is no {LOCK_FILE} yet; run `ctx lock` once this is mended. {error}")
    if not quiet and profile.sources:
        about, *details = summary_lines(project.context_lock.current_facts(profile), one_line)
        say()
        say((about, "bold"))
        for line in details[:_SHOWN]:
            say(line)
        if records := len(project.decisions.all()) - len(decisions):
            say(f"Found {count(records, 'decision record')}; `ctx decisions` lists them.")
        if decisions or rules or terms:
            say()
            say(("Proposed", "bold"), ", and binding no one until you accept it in .context/:")
        for each in decisions:
            say(("Decision ", "magenta"), each.title, (f" ({each.date})", "dim"), indent=2)
        for rule in rules:
            say(
                ("Constraint ", "magenta"),
                f"{rule['id']}: {rule['rule']}",
                (f" ({rule['evidence'][0]})", "dim"),
                indent=2,
            )
        if terms:
            say(("Glossary ", "magenta"), one_line(", ".join(term["term"] for term in terms), 200), indent=2)
        say()
    proposed = {"decisions": [each.id for each in decisions], "constraints": [each["id"] for each in rules]}
    return {"proposed": proposed | {"terms": [each["term"] for each in terms]}}
