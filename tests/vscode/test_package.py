"""What the extension repeats of the server must not drift from it."""

import json
import re
import runpy

import pytest
from jsonschema import Draft7Validator

from ctx_ls import __version__
from ctx_ls.base.yaml_documents import parse_yaml, snake_case
from ctx_ls.settings.personal import PersonalSettings
from tests.vscode.workbench import EXTENSION

MANIFEST = json.loads((EXTENSION / "package.json").read_text())


def faults(name, text):
    schema = json.loads((EXTENSION / f"schemas/{name}.json").read_text())
    Draft7Validator.check_schema(schema)
    data = json.loads(json.dumps(parse_yaml(text, name), default=str))
    return [error.message for error in Draft7Validator(schema).iter_errors(data)]


def test_the_schemas_are_current():
    made = runpy.run_path(EXTENSION / "scripts/schemas.py")["schemas"]()
    stored = {path.name: path.read_text() for path in (EXTENSION / "schemas").iterdir()}
    assert made == stored, "run `uv run python vscode-extension/scripts/schemas.py`"
    assert {each["url"] for each in MANIFEST["contributes"]["yamlValidation"]} == {f"./schemas/{name}" for name in made}


def test_the_schemas_accept_what_we_write_and_document(repo):
    repo.init("--enterprise")
    assert faults("project", repo.read(".context/project.yaml")) == []
    example = re.search(r"```yaml\n(.*?)```", (EXTENSION.parent / "docs/guides/constraints.md").read_text(), re.S)[1]
    assert "forbid" in example
    assert faults("constraints", example) == []


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("project", "privacy:\nfindings: {exclude: vendor/}", "privacy: {mode: secret}"),
        ("constraints", "- {id: 7, forbid: {import: requests}}", "constraints: {technical: [{rule: No id}]}"),
        ("constraints", "constraints:\n  business:", "constraints: [{id: A, severity: loud}]"),
        ("glossary", "basket: What a customer has chosen", "terms: [{term: basket}]"),
        ("settings", "mode: flow\nrevival: {cache_ttl: 0}", "debounce_ms: soon"),
    ],
)
def test_the_schemas_tell_good_from_bad(name, good, bad):
    assert faults(name, good) == []
    assert faults(name, bad)


def test_the_version_and_the_defaults_are_the_servers():
    assert MANIFEST["version"] == __version__
    settings = dict(MANIFEST["contributes"]["configuration"]["properties"])
    del settings["ctx.serverPath"], settings["ctx.forwardDiagnostics"]
    for key, setting in settings.items():
        value = PersonalSettings()
        for name in key.split(".")[1:]:
            value = getattr(value, snake_case(name))
        assert setting["default"] == value
        assert f'"{key.removeprefix("ctx.")}"' in (EXTENSION / "src/settings.ts").read_text()
