import gzip
import json
import random
import re
import stat
import string
import time

import pytest

from ctx_ls.privacy import secret_scan
from ctx_ls.privacy.policy import Policy
from ctx_ls.settings.team import PrivacySettings
from tests.claude import Session
from tests.code import BY_HAND, LEVY, SHIP, SHIPPING, TAX, lines_of
from tests.editor import until
from tests.sandbox import Repo

DAY = 86_400
chance = random.Random(7)


def made_up(size, alphabet=string.ascii_letters + string.digits):
    """Secrets are built here, so that no scanner takes this file for a leak."""
    return "".join(chance.choices(alphabet, k=size))


SECRETS = [
    *(("Use the key {} for now", prefix + made_up(size)) for prefix, size in [
        ("sk-proj-", 64), ("sk-ant-api03-", 93), ("ghp_", 36), ("github_pat_", 82), ("sk_live_", 24),
        ("xoxb-1234567890-", 24), ("glpat-", 20), ("AIza", 35), ("npm_", 36), ("hf_", 34),
    ]),
    ("The id is {}.", "AKIA" + made_up(16, string.ascii_uppercase)),
    ("aws_secret_access_key = {}", made_up(40)),
    ("curl -H 'Authorization: Bearer {}'", made_up(40)),
    ("My session is {}", f"eyJ{made_up(30)}.eyJ{made_up(40)}.{made_up(43)}"),
    ("-----BEGIN RSA PRIVATE" " KEY-----\n{}\n-----END RSA PRIVATE KEY-----", made_up(64)),
    ("-----BEGIN OPENSSH PRIVATE" " KEY-----\n{}", made_up(70)),
    ("Connect to postgres://admin:{}@db.example.invalid/shop", "tiger-lily"),
    ("Clone https://dev:{}@example.invalid/a.git", "p%40ss9word"),
    ("Run mysql -u root -p{} shop", "Sunfl0wer"),
    ("Run deploy --password {} --force", "opensesame"),
    ("Run curl -u dev:{} https://example.invalid", "marmalade"),
    ("PGPASSWORD={} psql shop", "quokka77"),
    ("The password is {}, please log in", "hunter2!x"),
    ("my password for the staging db is {}", "Tr0ub4dor&3"),
    ("log in with password '{}'", "blue horse"),
    ('{{"password": "{}"}}', "letmeinplease"),
    ("postgres://app:{}@db/shop", "p@ss#W0rd/9z"),
    ("Clone https://{}@example.invalid/a.git", made_up(40, string.hexdigits)),
    ("Post to https://hooks.slack.com/services/T0123ABCD/B0123ABCD/{}", made_up(24)),
    *((sentence, "7" + made_up(39)) for sentence in [
        "use this token: {}", "ENCRYPTION_KEY={}", "AccountKey={}==;", "Cookie: sessionid={}", "/blob?sv=2020&sig={}",
    ]),
    *((sentence, "Tr0ub4dor9xQ") for sentence in [
        "the password is now {}", "use {} as the password", "**Password:** {}", "Password:\n{}", "the password's {}",
        "pass is {}", "creds are admin:{}", "log in with admin / {}", "密码是{}", "<password>{}</password>",
        "define('DB_PASSWORD', '{}');", "- name: DB_PASSWORD\n  value: {}", "CREATE USER a IDENTIFIED BY '{}';",
        "auth=('admin', '{}')", "sqlcmd -U sa -P {}", "keytool -storepass {}", "openssl enc -pass pass:{}",
    ]),
    ("Charge {} again", "4111 1111 1111 1111"),
    ("card={}", "378282246310005"),
]  # fmt: skip
SECRETS += [
    (command, "Hq7rTz91LmPw")
    for command in (
        "echo {} | docker login -u dev --password-stdin registry.example.com",
        "printf '%s' '{}' | helm registry login r.example.com --password-stdin",
        'echo -n "{}" | sudo -S apt update',
        "echo {} | \\\n  gpg --batch --passphrase-fd 0 -d a.gpg",
        "echo dev:{} | sudo chpasswd",
        "gh auth login --with-token <<< {}",
        "echo {} | wrangler secret put API",
        "az ad sp create --client-secret {} now",
        "htpasswd -bc .htpasswd dev {}",
        "ldapsearch -D cn=admin -w {} -b dc=shop",
        "unzip -P {} a.zip",
        "7z x -p{} a.7z",
        "oc login -u dev -p {} now",
        "smbclient //files/shop -U dev%{}",
        "sqlplus shop/{}@orders",
        "gh secret set DEPLOY --body {}",
    )
]
HARMLESS = [
    "echo $TOKEN | docker login --password-stdin",
    "echo hello | grep login.py; echo root | grep -f - /etc/passwd",
    "Add a --token flag, and keep --max-token 4096 as it is",
    "ssh-keygen -t ed25519 -N '' && unzip -p a.zip",
    "fix the password reset flow",
    "The password is hashed with bcrypt; the token is checked by middleware",
    "Add a password field, and make the API key optional",
    "password = request.form['password']",
    "the password is base64-encoded, and the password is 8-64 characters long",
    "pwd: /home/dev/app2",
    "The login page is at app/Login2Page.tsx; the key is test_every_setting_2_is_documented",
    "Use Bearer tokens for the API",
    "Order 1234567890123456 failed at 1700000000000 in commit 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b",
    "Read the key from os.environ['OPENAI_API_KEY'], as in api_key=settings.key",
    "Rename the --password flag, and see https://example.invalid:8080/a@b",
    "Run mkdir -p build && ssh -p 22 host; use task-runner-configuration-for-everything",
]


@pytest.mark.parametrize(("sentence", "secret"), SECRETS, ids=[sentence[:25] for sentence, _ in SECRETS])
def test_a_secret_is_hidden_and_its_sentence_kept(sentence, secret):
    stored = Policy(PrivacySettings(), "redacted").storable(f"First line\n{sentence.format(secret)}")
    assert secret[-6:] not in stored
    assert stored.startswith("First line\n")
    assert "[REDACTED:" in stored


@pytest.mark.parametrize("text", HARMLESS)
def test_harmless_text_is_left_alone(text):
    assert Policy(PrivacySettings(), "redacted").storable(text) == text


async def test_no_planted_secret_is_anywhere(repo, start_editor):
    repo.ctx("init", "--yes")
    repo.write(".context/project.yaml", "privacy:\n  audit: true\n  patterns: ['ACME-\\d+']\n")
    planted = [*SECRETS, ("See ticket {}", "ACME-884213")]
    session = Session(repo, clock=time.time())
    for number, (sentence, secret) in enumerate(planted):
        text = sentence.format(secret)
        session.ask(text).reply("Shall I?").ask("yes").write(f"file{number}.py", f"{TAX}# {text}\n").reply(text)
        session.ask("Plan", planContent=f"# Plan\n\n{text}").write(".env", text).shell(
            f"cat > out <<'END'\n{text}\nEND"
        )
    session.append('{"type":"user","message":"' + planted[0][1] + "\n")
    repo.write("leak.py", f"print({planted[2][1]})\n")
    said = [repo.ctx("import"), repo.ctx("log", planted[1][1], "--file", "file0.py"), repo.ctx("check", status=1)]
    editor = await start_editor(repo)
    editor.open("leak.py", f"print({planted[3][1]})\n")
    await until(lambda: repo.report("index.json")["unsaved"]["count"])
    stored = repo.stored_bytes()
    repo.ctx("archive", "--older-than", "2099-01-01")
    stored += b"".join(gzip.decompress(path.read_bytes()) for path in repo.root.glob(".context/archive/*"))
    stored += "".join(each.stdout + each.stderr for each in said).encode()
    assert b"[REDACTED:CUSTOM]" in stored
    assert [secret for _, secret in planted if secret.lower().encode() in stored.lower()] == []
    assert b"RATES.get" not in stored
    assert list(repo.why("file0.py", "agent").values()) == ["claude-code"] * 3 + [None]
    assert set(repo.why(".env").values()) == {None}


@pytest.mark.parametrize(
    ("mode", "prompt", "is_shared"),
    [
        ("full", "Fix the login, the password is hunter2!", True),
        ("redacted", "Fix the login, the password is [REDACTED:PASSWORD]", True),
        ("minimal", "", True),
        ("local_only", "Fix the login, the password is [REDACTED:PASSWORD]", False),
    ],
)
def test_the_four_modes(repo, mode, prompt, is_shared):
    Session(repo).ask("Fix the login, the password is hunter2!").write("tax.py", TAX).reply("Mended the login.")
    repo.init("--privacy", mode)
    (intent,) = repo.json("log")["intents"]
    assert (intent["prompt"], intent["category"], bool(repo.shared_files())) == (prompt, "bugfix", is_shared)
    assert repo.why("tax.py", "id")[1] == intent["id"]
    assert (b"login" in repo.stored_bytes()) == (mode != "minimal")
    private = [*repo.root.glob(".git/ctx/*.*"), *repo.root.glob(".context/.ctxd/*.db")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in private} == {0o600}


def test_a_change_of_mode_never_publishes_older_records(repo):
    session = Session(repo).ask(SHIP).write("ship.py", SHIPPING)
    repo.init("--privacy", "local_only")
    repo.init("--privacy", "redacted")
    session.ask("yes, go on").write("refund.py", BY_HAND).ask(LEVY).write("tax.py", TAX)
    repo.ctx("import")
    repo.commit()
    shared = b"".join(path.read_bytes() for path in repo.shared_files()) + repo.ctx("export").stdout.encode()
    assert LEVY.encode() in shared
    assert SHIP.encode() not in shared


@pytest.mark.parametrize("mode", ["local_only", "minimal"])
def test_a_turn_keeps_the_mode_in_which_it_was_typed(repo, mode):
    repo.init("--privacy", mode)
    session = Session(repo).ask(SHIP).write("ship.py", SHIPPING).reply("Shipping is free now.")
    repo.init("--privacy", "redacted")
    session.ask(LEVY).write("tax.py", TAX)
    repo.ctx("import")
    shared = b"".join(path.read_bytes() for path in repo.shared_files())
    assert (LEVY.encode() in shared, b"Ship" in shared) == (True, False)


def test_an_older_branch_does_not_loosen_the_teams_mode(repo):
    repo.init()
    before = repo.commit()
    repo.write(".context/project.yaml", "privacy: {mode: local_only}\n")
    repo.commit()
    repo.ctx("log")
    Session(repo).ask(SHIP).write("ship.py", SHIPPING)
    repo.git("checkout", "-q", before)
    repo.ctx("import")
    assert (repo.prompts(), repo.shared_files()) == ([SHIP], [])


def test_a_later_pattern_keeps_a_record_from_being_published_again(repo):
    Session(repo).ask("Add shipping for ACME-12345").write("ship.py", SHIPPING)
    repo.init()
    repo.shared_files()[0].unlink()
    repo.write(".context/project.yaml", "privacy: {patterns: ['ACME-\\d+']}\n")
    assert "not published" in repo.ctx("import").stderr
    assert repo.shared_files() == []
    assert "ACME" not in repo.ctx("export", status=None).stdout


def test_a_teammates_redaction_reaches_the_authors_journal(repo, scratch):
    Session(repo).ask(SHIP).write("ship.py", SHIPPING)
    repo.init()
    repo.commit()
    other = repo.clone(scratch / "other", scratch / "other-home")
    other.ctx("redact", other.why("ship.py", "id")[1])
    other.commit()
    repo.git("pull", "-q", other.root)
    assert repo.prompts() == []
    assert SHIP.encode() not in repo.stored_bytes()


def test_redacting_an_answer_names_the_turn_that_it_quoted(repo):
    Session(repo).ask(SHIP).reply("Shall I?").ask("yes").write("ship.py", SHIPPING)
    repo.init()
    (quoted,) = repo.json("redact", repo.why("ship.py", "id")[1])["still_quoted"]
    repo.ctx("redact", quoted)
    assert SHIP.encode() not in repo.stored_bytes()


def test_enterprise_is_local_audited_and_forgets(repo, scratch):
    Session(repo, clock=time.time() - 100 * DAY).ask(SHIP).write("ship.py", SHIPPING)
    repo.init("--privacy", "local_only")
    Session(repo, clock=time.time() - 80 * DAY).ask(LEVY).write("tax.py", TAX)
    said = repo.init("--enterprise").stdout
    assert all(words in said for words in ("local_only", "audit log", "older than 90d"))
    (repo.root / ".git/ctx/capture-1.db").unlink()
    assert repo.prompts() == [LEVY]
    assert SHIP.encode() not in repo.stored_bytes()
    assert repo.shared_files() == []
    assert "# Regular expressions to redact" in repo.read(".context/project.yaml")
    repo.ctx("redact", repo.why("tax.py", "id")[1])
    entries = repo.json("audit")["entries"]
    assert [(each["user"], each["action"]) for each in entries] == [
        ("dev", action) for action in ("redact", "capture", "expire", "consent")
    ]
    assert repo.shared_files() == []
    repo.commit()
    clone = repo.clone(scratch / "clone", scratch / "other")
    assert clone.json("init", "--yes", "--privacy", "full")["privacy"] == "local_only"


def test_a_branchs_retention_deletes_nothing_until_it_is_agreed_to(repo):
    Session(repo, clock=time.time() - 10 * DAY).ask(SHIP)
    repo.init()
    repo.write(".context/project.yaml", "retention:\n  delete_after: 1d\n")
    repo.ctx("import")
    assert repo.prompts() == [SHIP]
    assert "older than 1d" in repo.init().stdout
    assert repo.prompts() == []


@pytest.fixture
def regretted(repo):
    """The id of an intent that shares its file with another, and is quoted by a third."""
    session = Session(repo).ask(SHIP).write("ship.py", SHIPPING).reply("Shipping is gratis.")
    session.ask("yes, go on").write("refund.py", BY_HAND).ask(LEVY).write("tax.py", TAX)
    repo.init()
    return repo.why("ship.py", "id")[1]


def assert_gone(repo):
    archives = b"".join(gzip.decompress(path.read_bytes()) for path in repo.root.glob(".context/archive/*"))
    assert [word for word in (b"euro", b"gratis") if word in repo.stored_bytes() + archives] == []
    assert repo.prompts() == ["yes, go on", LEVY]
    assert lines_of(repo, "tax.py", TAX) == {LEVY}


@pytest.mark.parametrize("archived", [False, True])
@pytest.mark.parametrize("committed", [False, True])
def test_redact_removes_an_entry_everywhere_and_for_good(repo, regretted, archived, committed):
    if archived:
        repo.ctx("archive", "--older-than", "2099-01-01")
    commits = [repo.commit()] if committed else []
    answer = repo.json("redact", regretted[:8])
    assert (answer["in_git_history"], answer["commits"]) == (committed, commits)
    assert_gone(repo)
    (repo.root / ".git/ctx/capture-1.db").unlink()
    repo.ctx("import")
    assert_gone(repo)
    assert ("Git history still holds" in repo.ctx("redact", regretted).stdout) == committed


def test_redact_reaches_other_worktrees_and_tells_of_staged_text(repo, regretted, scratch, home):
    repo.git("add", "-A")
    assert repo.json("redact", repo.why("tax.py", "id")[1])["staged"] is True
    repo.commit()
    repo.git("worktree", "add", "-q", scratch / "side")
    side = Repo(scratch / "side", home)
    assert SHIP in side.prompts()
    repo.ctx("redact", regretted)
    assert b"euro" not in side.stored_bytes()
    assert side.prompts() == ["yes, go on"]


def test_a_redacted_entry_stays_hidden_on_an_old_branch_for_everyone(repo, regretted, scratch):
    repo.commit()
    repo.git("branch", "old")
    repo.ctx("redact", regretted)
    repo.commit()
    clone = repo.clone(scratch / "clone", scratch / "other")
    assert_gone(clone)
    for each in (repo, clone):
        each.git("checkout", "-q", "old")
        each.git("clean", "-qxfd")
        assert SHIP.encode() in each.shared_files()[0].read_bytes()
        assert set(each.why("ship.py").values()) == {None}
        assert each.json("search", "euros")["intents"] == []


def test_two_people_redact_in_one_file_and_merge(repo, scratch):
    session = Session(repo)
    for number in range(12):
        session.ask(f"Shipping for shop {number}").write(f"ship{number}.py", SHIPPING)
    repo.init()
    repo.commit()
    other = repo.clone(scratch / "clone", scratch / "other")
    for number, each in enumerate((repo, other)):
        each.ctx("redact", each.why(f"ship{number}.py", "id")[1])
        each.commit()
    repo.git("pull", "-q", "--no-rebase", "--no-edit", other.root)
    assert repo.prompts() == [f"Shipping for shop {number}" for number in range(2, 12)]


def test_redact_names_a_wrong_id(repo, regretted):
    assert "No intent has the id" in repo.ctx("redact", "ffffffff", status=2).stderr
    assert "give more of the id" in repo.ctx("redact", "", status=2).stderr
    assert len(repo.prompts()) == 3


async def test_the_clipboard_is_read_only_on_request_and_never_shared(repo, home, start_editor):
    async def copy(text):
        """Returns once the server has dealt with it, which is when it looks a second time."""
        repo.write(home / "clipboard", text)
        looks = len(repo.read(home / "looks"))
        await until(lambda: len(repo.read(home / "looks")) >= looks + 2)

    repo.init()
    repo.write(home / "looks", "")
    repo.write(home / "clipboard", "Write down what was copied before")
    command = "sh -c 'printf . >> looks; cat clipboard'"
    editor = await start_editor(repo, options={"clipboard": True, "clipboard_command": "touch ran"})
    repo.write("mine.py", "print(oops)\n")
    await until(lambda: repo.report("index.json")["check_now"]["count"])
    repo.write(home / ".config/ctx-ls/settings.yaml", json.dumps({"clipboard": True, "clipboard_command": command}))
    await until(lambda: repo.read(home / "looks"))
    for text in ("Lunch at noon with the auditors?", "Write a function that charges tax by country", TAX):
        await copy(text)
    repo.write("tax.py", TAX)
    editor.open("tax.py")
    assert "inferred from a paste" in await until(lambda: editor.hover("tax.py", 1))
    assert repo.prompts() == ["Write a function that charges tax by country"]
    repo.ctx("import")
    assert repo.shared_files() == []
    assert not (home / "ran").exists()


async def test_the_clipboard_is_not_read_while_no_editor_is_open(repo, home, start_editor):
    repo.init()
    settings = {"clipboard": True, "clipboard_command": "sh -c 'echo $PPID >> readers'"}
    repo.write(home / ".config/ctx-ls/settings.yaml", json.dumps(settings))
    readers = repo.write(home / "readers", "")
    repo.run("ctxd", "start")
    try:
        daemon = json.loads(repo.run("ctxd", "status", "--json").stdout)["pid"]
        Session(repo).ask(SHIP).write("ship.py", SHIPPING)
        await until(repo.shared_files)
        assert readers.read_text() == ""
        # The daemon stays the worker, but it is the editor's own server that reads.
        await start_editor(repo)
        await until(lambda: len(readers.read_text().split()) > 1)
        assert str(daemon) not in readers.read_text().split()
    finally:
        repo.run("ctxd", "stop")


def test_redact_names_a_decision_that_was_drafted_from_the_intent(repo):
    repo.init()
    id = repo.json("log", SHIP)["intents"][0]["id"]
    repo.write(record := ".context/decisions/0001-a.md", f"---\nintents: [{id}]\n---\n# Free shipping\n\n## Decision\n")
    assert record in repo.ctx("redact", id).stdout


def test_no_name_that_is_too_short_to_be_scanned_would_have_been_a_secret(monkeypatch):
    rng, letters = random.Random(5), string.ascii_letters + string.digits + "_-"
    openings = (
        "",
        "sk-",
        "sk_",
        "ghp_",
        "hf_",
        "AKIA",
        "AIza",
        "xoxb-",
        "glpat-",
        "npm_",
        "eyJ",
        "pwd",
        "4111",
        "key-",
    )
    names = [(opening + "".join(rng.choices(letters, k=12)))[:12] for opening in openings for _ in range(100)]
    skipped = {name[:size] for name in names for size in (10, 11, 12) if secret_scan._SHORT_NAME.fullmatch(name[:size])}
    monkeypatch.setattr(secret_scan, "_SHORT_NAME", re.compile("(?!)"))
    assert skipped
    assert list(filter(secret_scan.find_secrets, skipped)) == []
