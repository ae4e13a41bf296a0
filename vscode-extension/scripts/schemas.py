"""Writes schemas/ from the server's own models: uv run python vscode-extension/scripts/schemas.py"""

import json
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from ctx_ls.knowledge.constraints import KINDS, Constraint
from ctx_ls.knowledge.glossary import GlossaryFile
from ctx_ls.settings.personal import PersonalSettings
from ctx_ls.settings.team import ProjectSettings
from ctx_ls.settings.values import listed

FOLDER = Path(__file__).parent.parent / "schemas"
Schema = dict[str, Any]


class _AsPeopleWrite(GenerateJsonSchema):
    """Allows what the readers allow: a key left empty, one value for a list, and a number for a text."""

    def function_before_schema(self, schema: Any) -> Schema:
        strict = super().function_before_schema(schema)
        if schema["function"]["function"] is listed:
            return {"anyOf": [strict, strict["items"]]}
        return (
            strict | {"type": ["string", "number"]}
            if strict.get("type") == "string" and "enum" not in strict
            else strict
        )

    def default_schema(self, schema: Any) -> Schema:
        strict = super().default_schema(schema)
        default = {"default": strict.pop("default")} if "default" in strict else {}
        choices = [each for each in strict.get("anyOf", [strict]) if each != {"type": "null"}]
        return {"anyOf": [*choices, {"type": "null"}], **default}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _schema_of(model: Any) -> Schema:
    schema = TypeAdapter(model).json_schema(schema_generator=_AsPeopleWrite, ref_template="#/definitions/{model}")
    return {"$schema": "http://json-schema.org/draft-07/schema#", "definitions": schema.pop("$defs"), **schema}


def _constraints() -> Schema:
    schema = _schema_of(list[Constraint])
    entries = {"type": [schema.pop("type"), "null"], "items": schema.pop("items")}
    by_kind = entries | {"type": ["object", "array", "null"], "properties": dict.fromkeys(KINDS, entries)}
    return schema | by_kind | {"properties": {"constraints": by_kind}}


def _glossary() -> Schema:
    schema = _schema_of(GlossaryFile)
    # Plain `word: meaning` pairs are read too.
    schema["properties"]["terms"]["anyOf"].append({"type": "object"})
    return schema | {"type": ["object", "array"], "items": {"$ref": "#/definitions/Term"}}


def schemas() -> dict[str, str]:
    """The text of each file."""
    made = {
        "project": _schema_of(ProjectSettings),
        "constraints": _constraints(),
        "glossary": _glossary(),
        "settings": _schema_of(PersonalSettings),
    }
    return {f"{name}.json": json.dumps(schema, indent=2) + "\n" for name, schema in made.items()}


if __name__ == "__main__":
    for name, text in schemas().items():
        (FOLDER / name).write_text(text)
