import pytest


@pytest.mark.parametrize("others", [0, 50])
def test_a_tracked_file_is_not_ignored_however_many_are_asked_about(repo, open_project, others):
    repo.write("kept.log", "")
    repo.commit()
    repo.write(".gitignore", "*.log\n")
    paths = ["kept.log", "loose.log", *(f"{number}.py" for number in range(others))]
    assert open_project(repo).git.ignored(paths) == {"loose.log"}
