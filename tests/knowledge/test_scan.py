import json

import pytest

from ctx_ls.base.text import decode
from ctx_ls.knowledge.scan.manifests import read_manifest
from ctx_ls.knowledge.scan.prose import first_sentence
from ctx_ls.syntax.languages import language_of
from ctx_ls.syntax.symbols import outline
from tests.history.test_privacy import made_up


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.py", "class Cart:\n    @cached\n    def total(self): return '# TODO no'\n# TODO(me): round"),
        ("a.js", "class Cart { total() {} }\n// TODO round"),
        ("a.ts", "interface Cart {}\nexport const total = (): number => 1 /* TODO: round */"),
        ("a.tsx", "type Cart = {}\nfunction total() { return <b/> } // TODO round"),
        ("a.go", "package a\ntype Cart struct{}\nfunc (c Cart) total() {} // TODO round"),
        ("a.rs", "struct Cart;\nimpl Cart { fn total(&self) {} } // TODO round"),
        ("A.java", "class Cart { int total() { return 1; } } // TODO round"),
        ("a.c", "struct Cart { int n; };\nstatic char *total(void) { return 0; } // TODO round"),
        ("a.cpp", "class Cart {};\nconst int &shop::total() { return n; } // TODO round"),
        ("a.cs", "class Cart { int total() => 1; } // TODO round"),
        ("a.rb", "class Shop::Cart\n  def total; end\nend # TODO round"),
        ("a.php", "<?php class Cart { function total() {} } // TODO round"),
    ],
)
def test_symbols_and_notes_in_every_language(path, code):
    text = decode(code.replace("\n", "\r\n").encode("utf-8-sig"))
    symbols, todos = outline(language_of(path), text)
    assert [each.name for each in symbols] == ["Cart", "total"]
    assert all(code.split("\n")[each.line][each.column :].startswith(each.name) for each in symbols)
    assert todos == [(code.count("\n") + 1, "TODO", "round")]


@pytest.mark.parametrize(
    ("path", "text", "needs"),
    [
        ("pyproject.toml", "[project]\ndependencies = [\"Flask[async] >=3; os_name=='a'\"]", {"flask": ">=3"}),
        ("pyproject.toml", '[tool.poetry.dependencies]\npython = "^3.11"\nflask = {version = "3"}', {"flask": "3"}),
        ("requirements.txt", "-r a.txt\r\n# no\r\nflask==3 # web\r\ngit+https://x/y\r\n", {"flask": "==3"}),
        ("setup.cfg", "[options]\ninstall_requires =\n  flask>=3\n", {"flask": ">=3"}),
        ("setup.py", 'setup(name="a", install_requires=["flask>=3"])', {"flask": ">=3"}),
        ("go.mod", "module a\nrequire (\n\tx.io/b v1.0.0\n\tx.io/c v2.0.0 // indirect\n)\n", {"x.io/b": "v1.0.0"}),
        ("Cargo.toml", '[dependencies]\nserde = {version = "1"}\n[dev-dependencies]\nx = "2"', {"serde": "1"}),
        (
            "pom.xml",
            '<project xmlns="m"><dependencies>'
            "<dependency><artifactId>h2</artifactId></dependency></dependencies></project>",
            {"h2": ""},
        ),
        ("build.gradle.kts", 'implementation("a:guava:33.0")\ntestImplementation("b:junit:5")', {"guava": "33.0"}),
        (
            "A.csproj",
            '<Project><ItemGroup><PackageReference Include="Dapper" Version="2"/></ItemGroup></Project>',
            {"Dapper": "2"},
        ),
        ("Gemfile", "gem 'rails', '~> 7'\ngroup :test do\n  gem 'rspec'\nend\n", {"rails": "~> 7"}),
        ("composer.json", '{"require": {"php": "8", "ext-json": "*", "a/b": "^1"}}', {"a/b": "^1"}),
    ],
)
def test_dependencies_in_every_ecosystem(path, text, needs):
    assert read_manifest(path, text).dependencies == needs


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        (r"Either :class:`Option`\s or ``Argument``\ s. More.", "Either `Option`s or `Argument`s."),
        (r"Splits at ``\n`` or `\t`.", r"Splits at `\n` or `\t`."),
    ],
)
def test_a_quoted_sentence_loses_only_the_backslashes_of_markup(text, sentence):
    assert first_sentence(text) == sentence


CATALOGUE = """\
[versions]
cli = "4.7"
[libraries]
pico-cli = { module = "info.picocli:picocli", version.ref = "cli" }
guava = "com.google:guava:33.0"
[bundles]
base = ["guava"]
"""


@pytest.mark.parametrize(
    ("files", "stack", "needs"),
    [
        (
            {
                "Shop.sln": "",
                "Directory.Build.props": "<Project><TargetFramework>net9.0</TargetFramework></Project>",
                "Directory.Packages.props": '<Project><PackageVersion Include="Dapper" Version="2.1" /></Project>',
                "web/Web.csproj": '<Project Sdk="Microsoft.NET.Sdk.Web"><PackageReference Include="Dapper"/></Project>',
                "web/Program.cs": "class Program {}\n",
            },
            {"runtime": [".NET 9.0"], "framework": ["ASP.NET Core"], "commands": ["dotnet build", "dotnet test"]},
            {"Dapper": "2.1", "Microsoft.AspNetCore.App": ""},
        ),
        (
            {
                "gradle/libs.versions.toml": CATALOGUE,
                "build.gradle.kts": "implementation(libs.pico.cli)\napi(libs.bundles.base)\njvmToolchain(21)\n",
                "Shop.java": "class Shop {}\n",
            },
            {"runtime": ["Java 21"]},
            {"picocli": "4.7", "guava": "33.0"},
        ),
        (
            {
                ".ruby-version": "\ufeffruby-3.3.1\r\n",
                "Gemfile": "gem 'rails'\ngem 'rspec-rails', group: :test\n",
                "package.json": '{"name": "assets"}',
                "shop.rb": "class Shop; end\n",
            },
            {"runtime": ["Ruby 3.3.1"], "package_manager": ["bundler", "npm"], "commands": ["bundle exec rspec"]},
            {"rails": ""},
        ),
    ],
)
def test_what_a_manifest_leaves_to_other_files(repo, files, stack, needs):
    for path, text in files.items():
        repo.write(path, text)
    found = repo.json("scan")
    assert {key: found["stack"].get(key) for key in stack} == stack
    assert dict(pair for each in found["packages"] for pair in each["dependencies"].items()) == needs


def test_a_cmake_project_keeps_its_name_beside_a_binding(repo):
    repo.write("CMakeLists.txt", "project(fastgeo)\n")
    repo.write("src/area.cpp", "int area();\n" * 9)
    repo.write("binding/Cargo.toml", '[package]\nname = "geo-sys"\n')
    repo.write("binding/src/lib.rs", "fn area() {}\n")
    found = repo.json("scan")
    assert (found["project"]["name"], found["stack"]["package_manager"]) == ("fastgeo", ["cmake", "cargo"])


def test_a_monorepo(repo):
    repo.write("package.json", "\ufeff" + json.dumps({"name": "shop", "scripts": {"test": "x"}}))
    repo.write("pnpm-lock.yaml", "")
    repo.write(
        "apps/web/package.json", json.dumps({"description": "The shop's front", "dependencies": {"react": "^19"}})
    )
    repo.write("apps/web/page.tsx", "export function Page() {}\n")
    repo.write("services/pay/go.mod", "module pay\n\ngo 1.22\n\nrequire github.com/lib/pq v1.10.0\n")
    repo.write("services/pay/pay.go", "// Package pay takes the money.\npackage pay\n")
    repo.write("examples/vue/package.json", json.dumps({"dependencies": {"vue": "3"}}))
    repo.write("services/old/package.json", "{torn")
    result = repo.ctx("scan", "--json", cwd="apps")
    found = json.loads(result.stdout)
    assert "services/old/package.json is left out" in result.stderr
    assert found["project"] == {"name": "shop", "type": "monorepo"}
    wanted = {
        "package_manager": ["pnpm", "go"],
        "framework": ["React"],
        "database": ["PostgreSQL"],
        "commands": ["pnpm run test"],
    }
    assert found["stack"].items() >= wanted.items()
    assert found["architecture"]["modules"] == [
        {"path": "apps/web/", "purpose": "The shop's front"},
        {"path": "services/pay/", "purpose": "Package pay takes the money."},
    ]


def test_the_scan_follows_each_file_and_keeps_no_code_or_secret(repo, open_project, monkeypatch):
    token = "ghp_" + made_up(36)
    files = {"a.py": f"def one(): return 'unmistakable'  # TODO rotate {token}\n", "b.py": "def two(): ...\n"}
    for path, text in (files | dict.fromkeys(["out/x.py", "hidden.py", ".env"], "x = 1\n")).items():
        repo.write(path, text)
    repo.write(".git/info/exclude", "out/\n.cursorignore\n")
    repo.write(".cursorignore", "hidden.py\n")
    (repo.root / "link.py").symlink_to(repo.home / ".gitconfig")
    repo.init()
    repo.write("b.py", "def three(): ...\n")
    scan, read = open_project(repo).scan, []
    monkeypatch.setattr(scan, "text", lambda path, text=scan.text: read.append(path) or text(path))
    assert [each.path for each in scan.refresh()] == ["a.py", "b.py"]
    assert [path for path in read if path.endswith(".py")] == ["b.py"]
    assert (scan.definers("three"), scan.definers("two")) == (["b.py"], [])
    assert "REDACTED" in scan.todos()["a.py"][0].text
    assert not any(text.encode() in repo.stored_bytes() for text in (token, "unmistakable"))
    repo.write(".cursorignore", "hidden.py\nb.py\n")
    assert [each.path for each in scan.refresh()] == ["a.py"]
    repo.write(".cursorignore", "hidden.py\n")
    (repo.root / "a.py").unlink()
    assert (len(scan.refresh()), scan.todos()) == (1, {})
