"""Finds secrets in text, with a maintained scanner and our own rules for what it misses."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import redact_secret

from ctx_ls.base import lazy
from ctx_ls.base.text import without_surrogates


class _Rule(NamedTuple):
    label: str
    hints: tuple[str, ...]
    """A line is searched only if it contains one of these lower-case strings. With none, all text is searched."""
    pattern: re.Pattern[str]
    """Its last matching group is the secret."""
    confirm: Callable[[str], bool]
    reads_next_line: bool = False


_PLACEHOLDER = lazy.regex(
    r"[$%{<\[(*]|\.\.\.|x{3,}$|(?:none|null|nil|true|false|undefined|str|string|bytes|required|password)\W*$", re.I
)
_CODE = lazy.regex(
    r"[A-Za-z_][\w.]*[(\[]|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+\W*$|\w*(?:pass|pwd|secret|token)[a-z_]*\W*$", re.I
)
_TECHNICAL_TERM = lazy.regex(
    r"(?:sha|md|aes|argon|pbkdf|base|utf|oauth)-?\d+[\w-]*|\d{1,3}(?:\+|-\d{1,3})?(?:-?[a-z]+)?|https?:.*|~?/\w+/.*",
    re.I,
)
_PATH = lazy.regex(r"~?/[a-z]+/")


def _is_literal(value: str) -> bool:
    return not _PLACEHOLDER.match(value)


def _is_not_code(value: str) -> bool:
    return _is_literal(value) and not _CODE.match(value) and not _PATH.match(value)


def _is_not_a_word(value: str) -> bool:
    """Accepts `hunter2` and `c0rrect!horse`, but not `reset`, `re-entered` or `SHA-256`."""
    if _TECHNICAL_TERM.fullmatch(value):
        return False
    return len(value) >= 4 and _is_not_code(value) and bool(re.search(r"[\d@#$%^&*+=~]|!.", value))


def _is_not_a_number(value: str) -> bool:
    return _is_not_a_word(value) and not value.isdecimal()


def _is_strong(value: str) -> bool:
    """This stricter test is for places where words and names are far more common than passwords."""
    is_mixed = all(re.search(kind, value) for kind in ("[a-z]", "[A-Z]", r"\d"))
    return is_mixed and len(value) >= 8 and _is_not_a_word(value)


def _is_card_number(value: str) -> bool:
    digits = [int(digit) for digit in reversed(re.sub(r"\D", "", value))]
    checksum = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return checksum % 10 == 0


_PASSWORD = r"(?:pass(?:word|wd|phrase|code)|(?<![a-z])pwd|(?<=_)pass)"
_SECRET_NAME = rf"(?:{_PASSWORD}|secret(?:[_-]?(?:access[_-]?)?key)?|api[ _-]?key|(?:access|auth|api)[ _-]?token)"
_PASSWORD_HINTS = ("passw", "passp", "passc", "_pass", "pwd")
_NAME_HINTS = (*_PASSWORD_HINTS, "secret", "api", "access", "auth")
_QUOTED = r"""(?:"([^"\n]{3,200})"|'([^'\n]{3,200})'|`([^`\n]{3,200})`)"""
_ARGUMENT = r"""(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'`-][^\s"'`]*))"""
_WORD = r"""([^\s"'`]{3,200}?)(?=[.,;:?)]*(?:[\s"'`]|$))"""
_IS = r"(?:'s|(?: (?:for|of|on|to|in)(?: [\w@.'-]+){1,4}?)? (?:is now|is|was|to|should be|will be)):? "
_OPAQUE = r"((?=[\w+/%-]*\d)(?=[\w+/%-]*[A-Za-z0-9]{16})[\w+/%-]{20,}=*)"
_OPTIONS = r"(?: [^\n|;&]{0,200}?)??"
_PRINTS = r"""\b(?:echo(?: -[ne]+)*|printf(?: ["']?%s(?:\\n)?["']?)?) """
_PIPED = r"""(?:"([^"\n]{1,500})"|'([^'\n]{1,500})'|([^\s"'`|]{1,500}))"""
# These commands take a password on their standard input.
_READS_PASSWORD = (
    r"(?:[^\n|;&<]{0,200}?(?:--(?:pass\w*|token)-(?:stdin|fd)|--with-token|-pass(?:in)? stdin|"
    r"\bsudo(?: -\w+)*? -\w*S\b|"
    r"(?<![/\w])(?:(?:smb|ht|vnc)?passwd|kinit|cryptsetup|login|secrets? (?:set|put|create))\b(?![./-])))"
)
# Each row has the hints, the programs, and the option that their password follows.
_PASSWORD_OPTIONS = (
    (("login",), r"(?:oc|cf|helm registry|oras|skopeo|buildah|nerdctl|argocd) login", "-p ?"),
    (("twine", "cqlsh", "xfreerdp", "rdesktop"), r"(?:twine|cqlsh|xfreerdp|rdesktop)", "(?:-p ?|/p:)"),
    (("ldap", "-password"), r"(?:ldap[a-z]+|security add-\w+-password)", "-w ?"),
    (("zip", "ipmitool", "mosquitto"), r"(?:(?:un)?zip|ipmitool|mosquitto_[ps]ub)", "-P ?"),
    (("7z", "rar "), r"(?:7z[ar]?|(?:un)?rar)", "-p"),
    (("ssh-keygen",), "ssh-keygen", "-[NP] ?"),
    (("openssl",), "openssl (?:enc|aes[\\w-]*)", "-k "),
    (("secret set",), "secret set", "(?:-b ?|--body[ =])"),
)


def _rule(label: str, hints: tuple[str, ...], pattern: str, confirm: Callable[[str], bool] = _is_literal) -> _Rule:
    return _Rule(label, hints, lazy.regex(pattern), confirm)


def _two_lines(rule: _Rule) -> _Rule:
    return rule._replace(reads_next_line=True)


_password = partial(_rule, "PASSWORD")
# The scanner misses cut-off keys, weak passwords, prose, command lines and card numbers.
_RULES = (
    _rule(
        "PRIVATE_KEY",
        (),
        r"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:(?:\s|\\n)*(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info):.*))*"
        r"(?:(?:\s|\\n)*[A-Za-z0-9+/=]*(?:\s|\\n)*-----END [A-Z ]*-----|\n[A-Za-z0-9+/=]+(?=\n|$))?)",
    ),
    _password(_NAME_HINTS, rf"""(?i){_SECRET_NAME}["']?[ \t]*(?::=|=>|:[ \w|&\[\]]{{2,30}}=|[=:])[ \t]*{_QUOTED}"""),
    _password(_NAME_HINTS, rf"""(?i){_SECRET_NAME}=([^\s"'`=&;,)][^\s"'`&;,)]{{2,}})""", _is_not_code),
    _password(_PASSWORD_HINTS, rf"(?im){_PASSWORD}[ \t]*:[ \t]*([^\s\"'`,;]{{6,}})[ \t\r]*$", _is_not_code),
    _password(_NAME_HINTS, rf"(?i){_SECRET_NAME}(?:{_IS}|[ \t]*[=:][ \t]*){_WORD}", _is_not_a_word),
    _password((*_PASSWORD_HINTS, "pw"), rf"(?i)(?:{_PASSWORD}|\bpw:?) {_WORD}", _is_not_a_word),
    _password(_PASSWORD_HINTS, rf"(?i){_PASSWORD}(?:{_IS}| ){_QUOTED}"),
    _password(_PASSWORD_HINTS, rf"(?i){_PASSWORD} (?:is|was):? ([a-z]{{14,}}|[a-z]+(?:-[a-z]+){{3,}})\b"),
    _password(_PASSWORD_HINTS, rf"(?i){_WORD} (?:as|for) (?:the |my |a |its )?(?:\w+ )?{_PASSWORD}", _is_strong),
    _two_lines(_password(("password:", "password*"), rf"(?i:password)\**:\**\s+{_WORD}", _is_not_a_word)),
    _password(("pass ", "pass:"), rf"(?i)\bpass(?: is |: ?){_WORD}", _is_strong),
    _password(("??",), r"(?:密码|密碼|パスワード)[是为為は:\uff1a\s]+([!-~]{4,200})", _is_not_a_word),
    _password(
        ("cred", "log"), rf"(?i)\b(?:cred(?:ential)?s|log ?in)\b[^\n/]{{1,30}}?[\w@.-]+(?::| ?/ ?){_WORD}", _is_strong
    ),
    _password(_NAME_HINTS, rf"(?i)<[\w:-]*{_SECRET_NAME}>([^<\n]{{3,200}})</"),
    _password(_NAME_HINTS, rf"""(?i){_SECRET_NAME}["'](?:\] ?= ?|, ?){_QUOTED}""", _is_not_a_word),
    _two_lines(_password(("name: ",), rf"""name: "?\w*(?i:{_SECRET_NAME})"?\s+value: ["']?([^\s"']{{3,200}})""")),
    _password(("identified",), rf"(?i)\bidentified (?:with \w+ )?by {_QUOTED}"),
    _password(("auth", "login"), rf"""(?i)(?:auth ?=? ?|login)\(["'][^"'\n]+["'], ?{_QUOTED}\)"""),
    _password(("sqlcmd", "bcp "), rf"\b(?:sqlcmd|bcp)(?: [^\n|;&]{{0,200}}?)? -P ?{_ARGUMENT}"),
    _password(("pass",), rf"(?<!\S)-(?:\w*(?:store|key)pass |pass(?:in|out)? pass:){_ARGUMENT}"),
    _password(("://",), r"://[^\s/:@]*:(?!\d+[/?#])(\S+)@[\w\[]"),
    _password(("://",), r"://([A-Za-z0-9_-]{24,})@[\w\[]"),
    _rule(
        "WEBHOOK", ("hook",), r"(?:hooks\.slack\.com/services/\w+|discord(?:app)?\.com/api/webhooks)/\w+/([\w-]{20,})"
    ),
    _rule(
        "KEY",
        ("key", "token", "secret", "sig", "session"),
        r"(?i)(?:(?<!public.)key|token|secret|[?&]sig(?:nature)?|session_?id)"
        rf"""(?:{_IS}|["']? ?[=:] ?| for \w+:? )["']?{_OPAQUE}""",
    ),
    _password(("--pass",), rf"--pass(?:word|wd|phrase)?[ =](?!flag|option|arg|to\b|and\b|is\b){_ARGUMENT}"),
    _password(("mysql", "mariadb"), rf"\b(?:mysql|mariadb)[\w-]* [^\n|;&]{{0,200}}?(?<!\S)-p{_ARGUMENT}"),
    _password(
        ("sshpass", "login", "mongo"),
        rf"\b(?:sshpass|(?:docker|podman|az) login|mongo(?:sh|dump|restore)?)(?: [^\n|;&]{{0,200}}?)?? -p ?{_ARGUMENT}",
    ),
    _password(("redis-cli",), rf"\bredis-cli(?: [^\n|;&]{{0,200}}?)? -a {_ARGUMENT}"),
    _password(("curl",), r"""\bcurl(?: [^\n|;&]{0,300}?)? (?:-u ?|--user[ =])["']?[^\s:"']+:([^\s"']+)"""),
    *(_password(hints, rf"\b{program}{_OPTIONS} {option}{_ARGUMENT}") for hints, program, option in _PASSWORD_OPTIONS),
    _password(("--",), rf"--(?:[a-z]+-)*(?:token|secret|api-?key|pwd?)[ =]{_ARGUMENT}", _is_not_a_number),
    _password(
        ("smb", "http"), rf"""\b(?:smb\w+|https?){_OPTIONS} (?:-U|-a|--auth)[ =]?["']?[^\s:%"']+[:%]([^\s"']+)"""
    ),
    _password(("htpasswd",), rf"\bhtpasswd(?: -\w+)*? -\w*b\w*(?: -\w+)* (?:[^\s|;&]+ ){{1,2}}{_ARGUMENT}"),
    _password(("sqlplus",), r"\bsqlplus(?: -\w+)* \w+/([^\s@]+)"),
    _password(("securestring",), rf"(?i)ConvertTo-SecureString (?:-String )?{_QUOTED}"),
    _password(("configure",), rf"\baws configure set \w*(?:secret|token)\w* {_ARGUMENT}"),
    _password(("vault",), rf"\bvault login {_ARGUMENT}", _is_not_a_word),
    _password(("chpasswd",), r"""\b(?:echo|printf) (?:-\w+ )?["']?[\w.-]+:([^\s"'|]+)["']? *\| *(?:sudo )?chpasswd"""),
    _two_lines(_password(("echo", "printf"), rf"{_PRINTS}{_PIPED} *\|[ \\\n]*{_READS_PASSWORD}")),
    _password(("<<<",), rf"{_READS_PASSWORD}[^\n|;&<]{{0,200}}<<< ?{_ARGUMENT}"),
    _rule("API_KEY", ("sk-",), r"\b(sk-(?=[\w-]*\d)(?=[\w-]*[A-Za-z0-9]{16})[\w-]{20,})"),
    _rule("AWS_KEY", ("akia", "asia"), r"\b((?:AKIA|ASIA)[0-9A-Z]{16})\b"),
    _rule(
        "TOKEN",
        (
            *(f"gh{kind}_" for kind in "pousr"),
            *("_pat_", "k_live", "k_test", "whsec_", "npm_", "hf_", "xox", "glpat", "aiza"),
        ),
        r"\b((?:gh[pousr]_|github_pat_|[sr]k_(?:live|test)_|whsec_|npm_|hf_|xox[abeprs]-|glpat-|AIza)(?=[\w-]*\d)[\w-]{20,})",
    ),
    _rule("JWT", ("eyj",), r"\b(eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*)"),
    _rule(
        "CARD", (), r"([2-6](?<![\w.-].)\d{3}(?:(?:[ -]?\d{4}){3}|[ -]?\d{6}[ -]?\d{5}))(?![\w-]|\.\d)", _is_card_number
    ),
)
# These kinds are recognised by the words around them, not by their own format.
_CONTEXTUAL = lazy.regex(r"^SECRET$|PASSWORD|BEARER|AUTHORIZATION|BASIC|JWT|OTP")
_MADE_UP = lazy.regex(r"example|sample|dummy|fake|placeholder|change_?me|your[-_]|x{6}|0{8}", re.I)
# No token is this short, and a password is known only by what stands before it.
_SHORT_NAME = lazy.regex(r"[\w-]{0,10}")
_WINDOW, _OVERLAP = 8000, 4000
_HINTS = {hint for rule in _RULES for hint in rule.hints}


def find_secrets(text: str) -> list[tuple[int, int, str]]:
    """Returns the start, end and kind of each secret. Text that cannot be scanned is one whole secret."""
    if _SHORT_NAME.fullmatch(text):
        return []
    try:
        scanned = list(_scanned(without_surrogates(text)))
    except redact_secret.SecretScanError:
        return [(0, len(text), "UNSCANNED")]
    found = [
        (start, end, item.type.upper().removeprefix("CONTEXTUAL_"))
        for start, end, item in scanned
        if item.type != "contextual_secret" or item.action != "warn" or _is_not_code(text[start:end])
    ]
    return [*found, *_by_rules(text)]


def _scanned(text: str) -> Iterator[tuple[int, int, Any]]:
    """The scanner's time grows with the square of a line's length, so text with a long one is read in windows."""
    is_long = len(text) > _WINDOW and max(map(len, text.split("\n"))) > _WINDOW
    size = _WINDOW if is_long else len(text) + 1
    for own in range(0, len(text), size):
        start = max(0, own - _OVERLAP)
        for item in redact_secret.scan(text[start : own + size + _OVERLAP]):
            if own <= start + item.start < own + size:
                yield start + item.start, start + item.end, item


def find_credentials(text: str, *, in_example: bool, is_code: bool) -> list[tuple[int, int, str]]:
    """Returns the secrets that are certain enough for a finding. Tests and manuals are full of made-up ones."""
    found = []
    for start, end, label in find_secrets(text):
        value = text[start:end]
        if label in ("CARD", "KEY", "UNSCANNED") or "EXAMPLE" in value or (in_example and _MADE_UP.search(value)):
            continue
        if _CONTEXTUAL.search(label):
            is_quoted = text[start - 1 : start] in ("'", '"') or text[end : end + 1] == "@"
            # In settings and scripts, a value needs no quotes.
            is_assigned = re.search(r"\w(?:=|: | = )$", text[max(0, start - 4) : start])
            is_bare = not is_code and is_assigned and _is_strong(value)
            if in_example or not (is_quoted or is_bare) or not _looks_random(value):
                continue
        elif label == "PRIVATE_KEY" and not re.search(r"[A-Za-z0-9+/]{32}", value):
            continue
        found.append((start, end, label))
    return sorted(found, key=lambda span: (span[0], bool(_CONTEXTUAL.search(span[2]))))


def _looks_random(value: str) -> bool:
    kinds = sum(bool(re.search(kind, value)) for kind in ("[a-z]", "[A-Z]", r"\d", r"[!@#%^&*+]"))
    is_plain = bool(re.search(r"[\s{}<>]|^\$|\$[(A-Z_]{2}|://", value) or _MADE_UP.search(value))
    return len(value) >= 8 and kinds >= 2 and bool(re.search(r"\d", value)) and not is_plain


def _by_rules(text: str) -> Iterator[tuple[int, int, str]]:
    # Unlike `str.lower`, this keeps every character in its place. Those beyond ASCII become `?`.
    lowered = text.encode("ascii", "replace").lower().decode()
    lines_with = {hint: list(_lines_holding(hint, lowered)) for hint in _HINTS if hint in lowered}
    for rule in (each for each in _RULES if not each.hints or not lines_with.keys().isdisjoint(each.hints)):
        spans = {span for hint in rule.hints for span in lines_with.get(hint, ())} if rule.hints else {(0, len(text))}
        for start, end in spans:
            stop = _line_end(text, end + 1) if rule.reads_next_line else end
            for match in rule.pattern.finditer(text, start, stop):
                group = match.lastindex or 0
                if rule.confirm(match[group]):
                    yield *match.span(group), rule.label


def _lines_holding(hint: str, text: str) -> Iterator[tuple[int, int]]:
    end = 0
    while (found := text.find(hint, end)) >= 0:
        end = _line_end(text, found)
        yield text.rfind("\n", 0, found) + 1, end


def _line_end(text: str, at: int) -> int:
    end = text.find("\n", at)
    return len(text) if end < 0 else end
