"""Knows the names and purposes of well-known dependencies, and the package managers of lock files."""

import re
from collections.abc import Iterable
from fnmatch import translate
from functools import cache

# Each entry is "Name=its packages". A name that stands alone is its own package.
_KNOWN = {
    "framework": """Django Flask FastAPI Starlette Tornado Streamlit PyTorch=torch TensorFlow React Next.js=next Vue
        Nuxt Svelte Angular=@angular/core Express Fastify Koa Hono NestJS=@nestjs/core Electron Gin=*/gin-gonic/gin
        Echo=*/labstack/echo* Fiber=*/gofiber/fiber* Cobra=*/spf13/cobra Axum Actix=actix-web Rocket Tauri
        Spring_Boot=spring-boot-starter* Quarkus=quarkus-* Rails Sinatra Laravel=laravel/framework,illuminate/*
        Symfony=symfony/framework-bundle ASP.NET_Core=microsoft.aspnetcore.*""",
    "database": """PostgreSQL=psycopg*,asyncpg,pg,postgres,postgresql,*/lib/pq,*/jackc/pgx*,npgsql*,tokio-postgres
        MySQL=mysql*,pymysql,*/go-sql-driver/mysql
        SQLite=sqlite3,better-sqlite3,rusqlite,aiosqlite,*/go-sqlite3,*.sqlite
        Redis=redis,ioredis,jedis,*/go-redis*,stackexchange.redis
        MongoDB=mongo,mongodb,mongoose,pymongo,*/mongo-driver*
        SQL_Server=*.sqlserver,*.sqlclient,mssql Elasticsearch=elasticsearch,@elastic/elasticsearch H2""",
    "ORM": """SQLAlchemy SQLModel Prisma=prisma,@prisma/client TypeORM Sequelize Drizzle=drizzle-orm GORM=gorm.io/gorm
        Diesel JPA=*-data-jpa Entity_Framework=microsoft.entityframeworkcore* Doctrine=doctrine/orm""",
    "testing": """pytest tox Jest Vitest Mocha Playwright=playwright,@playwright/test Cypress Testify=*/stretchr/testify
        JUnit=junit* RSpec=rspec* Minitest PHPUnit=phpunit/phpunit xUnit NUnit""",
    "linting": """Ruff flake8 Black mypy Pyright ESLint Prettier Biome=@biomejs/biome RuboCop
        PHPStan=phpstan/phpstan""",
    "building": "Vite webpack esbuild Rollup Turborepo=turbo Nx Lerna",
    "payments": """Stripe=stripe,@stripe/*,*/stripe-go*,stripe-java,stripe.net,stripe/stripe-php,async-stripe
        Braintree Adyen=adyen*,@adyen/* PayPal=paypal*,@paypal/*""",
    "HTTP client": "Requests HTTPX Axios reqwest Guzzle=guzzlehttp/guzzle",
    "validation": "Pydantic Zod",
    "templates": "Jinja=jinja2 Thymeleaf=*thymeleaf",
    "command line": "Click Typer Commander yargs clap",
    "job queue": "Celery Sidekiq BullMQ",
    "migrations": "Alembic Flyway=flyway-core Liquibase=liquibase-core",
}
LOCK_FILES = {
    "npm": {
        "pnpm-lock.yaml": "pnpm",
        "yarn.lock": "yarn",
        "bun.lock": "bun",
        "bun.lockb": "bun",
        "package-lock.json": "npm",
    },
    "pip": {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", "Pipfile.lock": "pipenv"},
}
# The languages that a manifest builds, by the end of its name.
ECOSYSTEMS = {
    "package.json": ("JavaScript", "TypeScript", "Vue", "Svelte", "Astro"),
    **dict.fromkeys(("pyproject.toml", "setup.cfg", "setup.py"), ("Python", "Cython")),
    **dict.fromkeys(("requirements.txt", "requirements-dev.txt"), ("Python", "Cython")),
    "CMakeLists.txt": ("C", "C++"),
    **dict.fromkeys(("pom.xml", ".gradle", ".gradle.kts"), ("Java", "Kotlin", "Scala", "Groovy")),
    **dict.fromkeys((".csproj", ".sln", ".slnx"), ("C#", "F#")),
    **dict.fromkeys((".gemspec", "Gemfile"), ("Ruby",)),
    "Cargo.toml": ("Rust",),
    "go.mod": ("Go",),
    "composer.json": ("PHP",),
}
# Code that uses one of these frameworks always imports it.
SERVERS = frozenset(
    ("Express", "Fastify", "Koa", "Hono", "Flask", "FastAPI", "Starlette", "Tornado", "Gin", "Echo", "Fiber", "Axum")
)


@cache
def _table() -> list[tuple[re.Pattern[str], str, str]]:
    entries = ((purpose, *entry.partition("=")[::2]) for purpose, listed in _KNOWN.items() for entry in listed.split())
    return [
        (re.compile("|".join(map(translate, (packages or name).lower().split(",")))), name.replace("_", " "), purpose)
        for purpose, name, packages in entries
    ]


@cache
def technology(dependency: str) -> tuple[str, str]:
    """Returns the dependency's usual name and its purpose. Both are empty if it is not well known."""
    matches = ((name, purpose) for packages, name, purpose in _table() if packages.match(dependency.lower()))
    return next(matches, ("", ""))


def technologies_for(dependencies: Iterable[str], *purposes: str) -> list[str]:
    return sorted({name for name, purpose in map(technology, dependencies) if purpose in purposes}, key=str.lower)
