"""Words what a person agrees to when capture starts, so that the command line and the editors ask the same."""

import math
import time

from ctx_ls.base.clock import DAY, parse_age
from ctx_ls.base.text import count
from ctx_ls.settings.team import PrivacyMode, ProjectSettings
from ctx_ls.store.create import ENTERPRISE_RETENTION
from ctx_ls.store.index import Index

_SHARED = "are written to .context/intents/, and shared with everyone who can read the repository if you commit them."
PRIVACY_TERMS: dict[PrivacyMode, str] = {
    "full": f"Your prompts that change this repository, with any secrets left in, {_SHARED}",
    "redacted": f"Your prompts that change this repository, with secrets redacted, {_SHARED}",
    "minimal": f"No text of your prompts is stored. Their category, time and files {_SHARED}",
    "local_only": "Your prompts stay on this machine, with secrets redacted, where git cannot commit them.",
}


def audit_and_retention_terms(team: ProjectSettings, index: Index, *, enterprise: bool = False) -> str:
    """Returns sentences that each begin with a space."""
    age = team.retention.delete_after
    age = ENTERPRISE_RETENTION if enterprise and "delete_after" not in team.retention.model_fields_set else age
    is_audited = enterprise or team.privacy.audit
    audit = " Every change to the store is noted in an audit log (`ctx audit`)." if is_audited else ""
    audit += " The agents' full replies are shared too." * team.privacy.share_replies
    if math.isinf(parse_age(age)):
        return audit
    index.refresh()
    due = index.older_than((time.time() - parse_age(age)) // DAY * DAY, shared=False)
    at_once = f", which now means {count(len(due), 'intent')}" if due else ""
    return f"{audit} Your records are deleted once older than {age}{at_once}."
