import pytest

FILES = ["src/api/deep/pay.py", "src/cart.py"]


@pytest.mark.parametrize(
    ("record", "governed"),
    [
        ("---\nfiles: ['src/api/*']\n---\n# Cents\n", FILES[:1]),
        ("\ufeff---\r\nStatus: Accepted\r\nImpact:\r\n\tFiles: src/cart.py\r\n---\r\n# Cents\r\n", FILES[1:]),
        ("---\nimpact:\n  owner:\xa0billing\n\tfiles: src/cart.py\n---\n#\xa0Cents\n", FILES[1:]),
        ("# ADR-7: Cents\n\n**Files:** `src/**/*.py`\n", FILES),
        ("# 7. Cents\n\n## Status\n\nAccepted\n\n## Decision\n\nTotals in `src/cart.py` are integers.\n", FILES[1:]),
        ("# Cents\n\nStatus: Superseded by ADR-9\n\nFiles: src/\n", []),
        ("# Cents\n\nThis names no file, e.g. none and/or nothing.\n", []),
    ],
)
def test_a_decision_governs_the_files_that_it_names(repo, record, governed):
    for path in FILES:
        repo.write(path, "total = 1\n")
    repo.write(".context/decisions/ADR-7-cents.md", record)
    repo.write(".context/decisions/template.md", "Files: src/\n")
    answer = repo.json("blame", "src")["files"]
    assert {file["path"]: file["decisions"] for file in answer} == {
        path: ["ADR-7"] * (path in governed) for path in FILES
    }
