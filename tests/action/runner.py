"""Checks out a commit as actions/checkout does, and runs the action's own steps as GitHub's runner does."""

import json
import os
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from ctx_ls.base.yaml_documents import parse_yaml
from tests.action.github import BASIC, TOKEN
from tests.sandbox import BIN, Repo

TOP = Path(__file__).parents[2]
FOLDER = TOP / ".github/actions/check"
ACTION = parse_yaml((FOLDER / "action.yml").read_text(), "action.yml")
# This is read before any test clears the environment.
_FOR_PIP = {name: value for name, value in os.environ.items() if re.match(r"(?i)PIP_|SSL_|\w+_proxy$", name)}


class Result(NamedTuple):
    status: int
    log: list[str]
    summary: str
    workspace: Repo


def checkout(hub, sha, folder, *, persist=True, sparse=None):
    workspace, header = Repo(folder / "shop", hub.repo.home), f"http.{hub.url}/.extraheader"
    workspace.git("remote", "add", "origin", f"{hub.url}/acme/shop")
    workspace.git("config", header, f"AUTHORIZATION: {BASIC}")
    options = ["--filter=blob:none"] if sparse else []
    workspace.git("fetch", "--no-tags", "--depth=1", *options, "origin", f"+{sha}:refs/remotes/pull/7/merge")
    if sparse:
        workspace.git("sparse-checkout", "set", sparse)
    workspace.git("checkout", "--force", sha)
    if not persist:
        workspace.git("config", "--unset", header)
    return workspace


def run_job(hub, name, event, sha, ref="refs/pull/7/merge", *, inputs=None, head=None, install=False, **options):
    """Without `install`, this checkout's own environment stands in for what the first step would download."""
    folder = Path(tempfile.mkdtemp(dir=hub.repo.root.parent))
    workspace = checkout(hub, head or sha, folder, **options)
    (folder / "event.json").write_text(json.dumps(event | {"repository": {"default_branch": "main"}}))
    env = {"GITHUB_ACTION_PATH": FOLDER, "GITHUB_EVENT_NAME": name, "GITHUB_EVENT_PATH": folder / "event.json"}
    env |= {"GITHUB_API_URL": f"{hub.url}/api", "GITHUB_SERVER_URL": hub.url, "GITHUB_REPOSITORY": "acme/shop"}
    env |= {"GITHUB_SHA": sha, "GITHUB_REF": ref, "RUNNER_TEMP": folder, "GITHUB_STEP_SUMMARY": folder / "summary"}
    values = {"github.token": TOKEN}

    def filled(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: values.get(found[1], ""), text)

    values |= {
        f"inputs.{key}": (inputs or {}).get(key, filled(each["default"])) for key, each in ACTION["inputs"].items()
    }
    log, output = [], folder / "output"
    (folder / "summary").touch()
    for step in ACTION["runs"]["steps"]:
        if step.get("id") == "install" and not install:
            (folder / "ctx-ls").symlink_to(BIN.parent)
            continue
        output.write_text("")
        own = {key: filled(value) for key, value in step.get("env", {}).items()} | {"GITHUB_OUTPUT": output}
        own |= _FOR_PIP if step.get("id") == "install" else {}
        shell = ("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", filled(step["run"]))
        done = workspace.run(*shell, cwd=filled(step.get("working-directory", ".")), env=env | own, status=None)
        log += (done.stdout + done.stderr).splitlines()
        outputs = (line.split("=", 1) for line in output.read_text().splitlines())
        values |= {f"steps.{step['id']}.outputs.{key}": value for key, value in outputs}
        if done.returncode:
            break
    return Result(done.returncode, log, (folder / "summary").read_text(), workspace)
