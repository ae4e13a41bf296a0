"""Packs and locks under real tokenizers, over our estimate. The tasks are each repository's latest commit subjects."""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

import tiktoken

from ctx_ls.base.errors import Notices
from ctx_ls.briefing.budget import tokens_in
from ctx_ls.project import Project
from tests.sandbox import Repo, clean_environment


def texts_of(repo):
    project = Project(repo.root, Notices(print))
    yield project.context_lock.build(project.shared_knowledge.profile()).text
    for number, subject in enumerate(repo.git("log", "-21", "--no-merges", "--format=%s").splitlines()):
        yield project.packer.pack(subject, tokens=(500, 3500, 8000)[number % 3]).text
    project.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", type=Path)
    clones = parser.parse_args().clones
    encodings = [tiktoken.get_encoding(name) for name in ("cl100k_base", "o200k_base")]
    with tempfile.TemporaryDirectory() as home:
        os.environ.clear()
        os.environ.update(clean_environment(Path(home)))
        texts = [text for clone in clones for text in texts_of(Repo(clone.resolve(), home))]
    for encoding in encodings:
        ratios = [len(encoding.encode_ordinary(text)) / tokens_in(text) for text in texts]
        print(f"{encoding.name}: {len(texts)} texts, median {statistics.median(ratios):.2f}, most {max(ratios):.2f}")
