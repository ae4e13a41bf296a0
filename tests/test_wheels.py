"""Everything that ctx-ls needs has a wheel on each system and Python that it claims, so nobody needs a compiler."""

import tomllib
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

CHECKOUT = Path(__file__).parent.parent
SYSTEMS = [
    *("x86_64-apple-darwin", "aarch64-apple-darwin", "x86_64-pc-windows-msvc"),
    *("x86_64-manylinux_2_28", "aarch64-manylinux_2_28"),
]


@pytest.mark.parametrize("system", SYSTEMS)
def test_every_locked_dependency_has_a_wheel(system, repo, install):
    """The lock is made without regard to wheels, so it holds the versions that an installer would choose."""
    uv = [install("uv"), "--offline", "--quiet"]
    claim = SpecifierSet(tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["requires-python"])
    pythons = list(claim.filter(f"3.{minor}" for minor in range(30)))
    assert pythons and "3.29" not in pythons, "requires-python claims Pythons that do not exist yet"
    repo.run(*uv, "export", "--project", CHECKOUT, "--frozen", "--no-dev", "--no-emit-project", "-o", "pylock.toml")
    for python in pythons:
        target = ("--python-platform", system, "--python-version", python, "--target", "unused")
        repo.run(*uv, "pip", "install", "--dry-run", "--only-binary", ":all:", *target, "-r", "pylock.toml")
