"""Answers what the worker receives on its socket: a hook's event, or a call that `ctx mcp` has passed on."""

import json
from functools import lru_cache
from pathlib import Path

from ctx_ls.agents.common.places import PLACE_VARIABLES
from ctx_ls.base.environment import SETTING_VARIABLES
from ctx_ls.base.errors import Notices
from ctx_ls.base.hook_address import ANSWERED, INSTALLATION, MCP_ROUTE, NOT_MINE, is_like_ours
from ctx_ls.hooks.in_worker import answer_in_worker
from ctx_ls.mcp_server.protocol import AskTools
from ctx_ls.project import Project


def answer_request(project: Project, request: bytes) -> bytes:
    if not request.startswith(MCP_ROUTE):
        return answer_in_worker(project, request)
    theirs, method, params = json.loads(request.removeprefix(MCP_ROUTE))
    if not is_like_ours(theirs, INSTALLATION, *PLACE_VARIABLES, *SETTING_VARIABLES):
        return NOT_MINE
    return ANSWERED + json.dumps(_tools_for(project.root, project.notice)(method, params)).encode()


@lru_cache(8)
def _tools_for(root: Path, notice: Notices) -> AskTools:
    """The tools get a project of their own, so that an editor's settings and trust do not hold for an agent."""
    from ctx_ls.mcp_server.tools import tools_of

    return tools_of(Project(root, notice)).answer
