"""A project that pins another ruff is told that the bundled one stands in."""

import pytest

from ctx_ls.findings.checkers.ruff_pins import bundled_version, stand_ins

HOOK = "repo: https://github.com/astral-sh/ruff-pre-commit"
PLACES = [
    ("pyproject.toml", '[dependency-groups]\ndev = ["ruff=={}", "ruff-lsp==0.0.1"]'),
    ("pyproject.toml", '[project.optional-dependencies]\nlint = ["ruff >= 0.1, <= {}"]'),
    ("pyproject.toml", '[tool.poetry.group.dev.dependencies]\nruff = "^{}"'),
    ("pyproject.toml", '[tool.poetry.dependencies]\nruff = {{version = "{}", optional = true}}'),
    ("svc/uv.lock", '[[package]]\nname = "ruff"\nversion = "{}"'),
    ("poetry.lock", '[[package]]\r\nname = "ruff"\r\nversion = "{}"'),
    ("Pipfile.lock", '{{"develop": {{"ruff": {{"hashes": [],\n"version": "=={}"}}}}}}'),
    ("requirements-dev.txt", "# ruff==0.0.1\nruff~={}  # lint"),
    ("requirements/lint.txt", "ruff=={} \\\n  --hash=sha256:00"),
    ("tox.ini", "[testenv]\ndeps =\n  ruff=={}"),
    ("environment.yml", "dependencies:\n  - ruff={}"),
    (".tool-versions", "ruff {}"),
    ("mise.toml", '[tools]\n"pipx:ruff" = "{}"'),
    (".pre-commit-config.yaml", f"repos:\n- repo: other\n  rev: v1.0\n- {HOOK}\n  # Ruff version.\n  rev: v{{}}"),
    (".pre-commit-config.yaml", f"repos:\n- {HOOK}\n  rev: {'1' * 40}  # frozen: v{{}}"),
    (".github/workflows/ci.yml", "- uses: astral-sh/ruff-action@v3\n  with:\n    version: '{}'"),
]


@pytest.mark.parametrize(("path", "text"), PLACES)
def test_wherever_it_is_pinned(repo, open_project, path, text):
    context = open_project(repo).findings.context
    repo.write(path, text.format("0.4.1") + "\n")
    (message,) = stand_ins(context, ["svc/a.py", "svc/b.py"])
    assert message.startswith(f"{path} pins ruff") and "0.4.1" in message and bundled_version() in message
    assert list(stand_ins(context, ["svc/a.js"])) == []
    repo.write(path, text.format(bundled_version()) + "\n")
    assert list(stand_ins(context, ["svc/a.py"])) == []


async def test_it_is_said_once_and_fails_nothing(repo, start_editor):
    repo.write("requirements.txt", "ruff==0.4.1\n")
    repo.commit()
    editor = await start_editor(repo)
    for path in ("a.py", "b.py"):
        repo.write(path, "a = 1\n")
        editor.open(path)
        await editor.diagnostics(path)
    await editor.told("pins ruff")
    assert sum("pins ruff" in message for message in editor.messages) == 1
    for options in ([], ["--base", "HEAD"]):
        assert repo.ctx("check", *options).stderr.count("pins ruff") == 1
