"""Stores what this person agreed to in this clone. Without consent, nothing of theirs is captured."""

from pydantic import BaseModel, ConfigDict, ValidationError

from ctx_ls.base.errors import CtxError
from ctx_ls.settings.team import PrivacyMode
from ctx_ls.store.files import PRIVATE, make_private, read_json, refuse_newer, replace_file
from ctx_ls.store.layout import Layout

CONSENT_VERSION = 1


class Consent(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)

    version: int = CONSENT_VERSION
    since: float
    """Turns before this time are not captured; 0 once the history was asked for."""
    privacy: PrivacyMode = "redacted"
    team_modes: list[PrivacyMode] = []
    """The modes that project.yaml has had since the last `ctx init`: an older branch must not loosen privacy."""
    former_modes: list[tuple[float, PrivacyMode]] = []
    """Until when each earlier mode held. A turn keeps the mode in which it was typed, however late it is read."""
    audit: bool = False
    share_replies: bool = False
    delete_after: str = "never"
    """Copied from the team's settings when it was agreed to: checking out a branch must not delete anyone's records."""
    roots: list[str] = []
    """Every folder that this repository has been in, so that logs naming a deleted worktree still count."""
    left: dict[str, float] = {}
    """When each former folder was first seen to be gone. Later work there is another project's."""
    named_roots: list[str] = []
    """The former folders that the person named with `ctx import --from`."""

    def modes_at(self, moment: float) -> tuple[PrivacyMode, ...]:
        """Returns every mode that limits a turn of that time."""
        ends = min((until for until, _ in self.former_modes if until > moment), default=None)
        return self.privacy, *self.team_modes, *(mode for until, mode in self.former_modes if until == ends)


def load_consent(layout: Layout) -> Consent | None:
    path = layout.consent_file
    if not path.exists():
        return None
    data = read_json(path)
    refuse_newer(path, data and data.get("version"), CONSENT_VERSION)
    try:
        return Consent.model_validate(data)
    except ValidationError:
        raise CtxError(f"{path} is damaged, so capture is paused; delete it and run `ctx init` again.") from None


def save_consent(layout: Layout, consent: Consent) -> None:
    make_private(layout.private)
    replace_file(layout.consent_file, consent.model_dump_json(indent=2).encode(), mode=PRIVATE, durable=True)
