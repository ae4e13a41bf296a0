"""The branches for macOS and Windows, as far as Linux can take them."""

import os
from pathlib import PureWindowsPath

import pytest

from ctx_ls.lsp.uris import spelt_path
from ctx_ls.store import files
from ctx_ls.store.layout import path_within
from tests.code import NO_PRINT
from tests.hooks import Agent, Denied


def test_every_spelling_of_a_drive_names_one_folder():
    uris = ["file:///c:/My%20Shop", "file:///C%3A/My%20Shop/", "file://C:\\My Shop", "file:/c:/My Shop"]
    uris += ["file:////c:/My%20Shop", "file://localhost/c:/My%20Shop", "/c:/My Shop", "C:\\My Shop"]
    assert {PureWindowsPath(spelt_path(uri)) for uri in uris} == {PureWindowsPath("C:/My Shop")}
    assert [*map(spelt_path, ("file://host/share/a.py", "untitled:c:/a.py"))] == ["//host/share/a.py", None]


def test_a_file_that_is_open_elsewhere_is_replaced_once_it_is_closed(scratch, monkeypatch):
    refusals, replace = [PermissionError(13, "Access is denied")] * 3, os.replace

    def as_on_windows(*paths):
        if refusals:
            raise refusals.pop()
        replace(*paths)

    monkeypatch.setattr(os, "replace", as_on_windows)
    monkeypatch.setattr(files, "_OPEN_FILE_RETRIES", 100)
    files.replace_file(scratch / "a.json", b"{}")
    assert (scratch / "a.json").read_bytes() == b"{}"


def test_where_case_does_not_count_a_path_is_spelled_as_on_disk(repo):
    repo.write("src/Café.py", "")
    repo.write(".context/constraints.yaml", NO_PRINT)
    repo.init()
    typed = f"{repo.root.parent}/SHOP/SRC/cafe\u0301.PY"
    assert path_within(repo.root, typed) is None
    (repo.root / ".GIT").symlink_to(".git")  # which is how such a file system is recognised
    assert path_within(repo.root, typed).as_posix() == "src/Café.py"
    with pytest.raises(Denied, match="NO-PRINT"):
        Agent(repo).call("Write", {"file_path": "SRC/new.py", "content": "print(1)\n"}, None)
