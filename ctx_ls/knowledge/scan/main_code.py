"""Tells a project's main code from what lies beside it: tests, examples, experiments, mocks and other people's code."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import PurePosixPath

from ctx_ls.base.globs import ignore_matcher
from ctx_ls.knowledge.scan.manifests import Package

_NEVER_MAIN = (
    r"examples?|samples?|demos?|mocks?|fakes?|fixtures?|tests?|e2e|pocs?|proofs?[-_ ]of[-_ ]concepts?|prototypes|"
    r"spikes|playgrounds?|bench(?:es|marks?)?|fuzz|vendor(?:ed)?|(?:third|3rd)[-_]?party|tutorials?"
)
_ASIDE_ANYWHERE = re.compile(
    rf"(?i)\..*|_*(?:{_NEVER_MAIN}|stubs|testing|test[-_]?(?:data|utils?|helpers?|support)|cypress|storybook|"
    r"bower_components|node_modules)_*|Pods"
)
# Deep in the code, `sample_rate/` is a feature. At the top, or as a package, `sample-app/` is what it says.
_ASIDE_AS_A_WHOLE = re.compile(
    rf"(?i)(?:.*[-_. ])?(?:{_NEVER_MAIN}|prototype|spike|preliminary|"
    r"testing|stubs?|starters?|boilerplates?)(?:[-_. ].*)?"
)
_ASIDE_AT_THE_TOP = re.compile(r"(?i)_*(?:deps|extern(?:als?)?|experiments?|scratch|attic|archived|deprecated|old)")
# These are also names of features, so they count only around a package of their own.
_ASIDE_AROUND_A_PACKAGE = re.compile(
    r"(?i)_*(?:sandbox(?:es)?|archive|legacy|experimental|research|contrib|tools|scripts?|hack|www|website|site)"
)
_SAYS_ASIDE = re.compile(
    r"(?i)(?:an? |the )?(?:(?:simple|minimal|small|basic|local) )?(?:mock|fake|stub|example|sample|demo|prototype)\b"
    r"(?!-)|.*\b(?:proof.of.concept|poc|throwaway|for (?:e2e |end.to.end |integration |unit )?test(?:s|ing))\b"
)
_MANUAL_BUILDERS = re.compile(r"@docusaurus/core|vitepress|vuepress|@astrojs/starlight|nextra|fumadocs-\w+|mintlify")
_ASIDE_FILE = re.compile(
    r"(?i)(?:^|[._-])(?:mocks?|fakes?|fixtures?|e2e|poc)[._-]|[._-](?:tests?|spec|example|sample|demo)\.|\.stories\.|"
    r"^(?:jquery|bootstrap|moment|lodash|underscore)[\w.-]*\.js$"
)
_MARKED_VENDORED = re.compile(r"(?m)^([^#\s]\S*)[ \t].*(?<![-!])\blinguist-vendored(?:=true)?(?!\S)")
# Below this come the folders of a package's name, such as `com/example/`.
_JAVA_ROOT = re.compile(r"(?:^|/)src/\w*[mM]ain/(?:java|kotlin|scala|groovy)/")
_LARGE_SHARE = 0.25


class MainCode:
    def __init__(self, packages: Iterable[Package], source_paths: list[str], git_attributes: str) -> None:
        self._packages = list(packages)
        self._sources = source_paths
        self._package_folders = {each.folder for each in self._packages}
        self._around_packages = {str(above) for each in self._packages for above in PurePosixPath(each.path).parents}
        self._declared = {each.folder for each in self._packages if _declares_itself_aside(each)}
        self._own_names = {_spelling(each.name) for each in self._packages if not each.folder}
        self._is_vendored = ignore_matcher(_MARKED_VENDORED.findall(git_attributes))
        self._is_aside = cache(self._judge)
        # A repository that holds nothing but a demo or a mock is about that.
        self._is_all_aside = "" not in self._package_folders and not any(map(self._is_main, source_paths))

    def holds(self, path: str) -> bool:
        """Goes by the path alone, so that it can also judge the files of an old commit."""
        return (self._is_all_aside and bool(self._sources)) or self._is_main(path)

    def _is_main(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return not (self._is_aside(folder) or _ASIDE_FILE.search(name) or self._is_vendored(path))

    def _judge(self, folder: str) -> bool:
        if not folder:
            return False
        parent, _, name = folder.rpartition("/")
        if self._is_aside(parent):
            return True
        if _spelling(name) in self._own_names or _JAVA_ROOT.search(folder):
            return False
        if _ASIDE_ANYWHERE.fullmatch(name) or (not parent and _ASIDE_AT_THE_TOP.fullmatch(name)):
            return True
        if (not parent or folder in self._package_folders) and _ASIDE_AS_A_WHOLE.fullmatch(name):
            return True
        has_package = not parent and folder in self._around_packages
        is_likely = folder in self._declared or (has_package and _ASIDE_AROUND_A_PACKAGE.fullmatch(name))
        return bool(is_likely) and not self._is_large(folder)

    def _is_large(self, folder: str) -> bool:
        return sum(path.startswith(f"{folder}/") for path in self._sources) > _LARGE_SHARE * len(self._sources)


def _declares_itself_aside(package: Package) -> bool:
    builds_manual = any(map(_MANUAL_BUILDERS.fullmatch, {**package.dependencies, **package.development}))
    is_named_so = _ASIDE_AS_A_WHOLE.fullmatch(package.name.rpartition("/")[2])
    return bool(builds_manual or is_named_so or _SAYS_ASIDE.match(package.description[:300]))


def _spelling(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
