"""Lists words that programmers use for one another, because a question is often in plainer words than its answer."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache

from ctx_ls.history.ask.terms import terms_of

_GROUPS = """
abort cancel interrupt stop kill terminate sigint, abort bail refuse reject fail, add introduce adopt, address url uri
link, atomic transaction, allow permit enable let, answer response reply respond, argument parameter param arg, ask
prompt request, async asynchronous concurrent parallel, attack exploit vulnerability security, auth login signin
authentication credential, author committer user, background async detached daemon, backup snapshot copy, bad invalid
malformed wrong, batch chunk piece, big large huge oversized, blank empty, blank space whitespace, blank redact mask
hide scrub strip, block deny reject refuse forbid, break crash panic, browser client, bug defect issue, build compile,
button control, bypass skip, cache memoize store remember, call invoke request, cap limit maximum max ceiling bound,
change modify edit alter mutate, character char letter byte, chat conversation session transcript, check verify validate
test, child subprocess process spawn, choose pick select, clash conflict collision collide, clean cleanup purge prune,
cli command program binary, clock time timestamp, close shutdown teardown, colour color, combine merge join concatenate,
comma separator delimiter, compare comparison diff, complain warn warning, compress gzip zip, computer machine host,
config configuration setting option preference, connect connection dial socket, constant fixed hardcoded, convert
conversion migrate migration translate transform, copy clone duplicate mirror, correct right accurate, cost price spend
billing expense, count tally number total, crash panic exception error, create generate make, cut truncate trim shorten,
dark theme, data payload content, database db sql sqlite, date day timestamp, deadlock hang freeze stuck stall, default
fallback, delay latency wait lag, delete remove drop erase discard, dependency library package module, deploy release
publish ship, deprecate obsolete legacy, description summary, detect notice recognize discover, directory folder dir,
disable off, disk filesystem storage drive, display show render print, docs documentation readme guide, double twice
duplicate, download fetch pull export, dropdown select menu, email mail, encode encoding escape, encrypt encryption
cipher, end finish complete exit, endpoint route handler, entire whole full complete, environment env, error mistake
failure fault, expire expiry ttl stale, fake mock stub dummy synthetic, fast quick speed performance perf, field
property attribute key column, find search lookup locate, first initial, flaky intermittent sporadic occasionally, flag
option switch, flush fsync sync, font typeface typography, format layout, function method func, garbled corrupt mangle
broken malformed, group cluster bucket, hash digest checksum sha, header heading title, heavy expensive slow costly,
hidden invisible private, home dashboard homepage landing, id identifier uuid, idle stall hang slow, ignore skip swallow
suppress, image picture photo screenshot png, import load, infinite endless forever loop, init initialize setup
bootstrap, install setup, keep preserve retain maintain, keyboard key shortcut, language locale i18n translation, last
latest newest recent, lazy deferred, leak unbounded grow, length size, list array slice, lock mutex, log logging trace,
login username user, lose lost missing drop, lowercase uppercase case, main primary default trunk, memory ram heap oom,
message text, meter progress ticker spinner, mobile phone, model llm ai, move relocate, name label, nested recursive
deep, network http, new fresh, null nil none undefined, number integer numeric digit, old older legacy previous, order
sort rank, original source upstream, outgoing outbound upload push, incoming inbound download, output stdout print,
overwrite clobber replace override, page screen view, parse read decode, password secret token credential, path
filename, pause suspend resume, permission access privilege, plugin extension addon, popup modal dialog, post article,
preflight cors options, propose suggest recommend, proxy gateway, queue backlog, race concurrent concurrency, random
nondeterministic, range period window interval, rate throttle, redirect forward, regex regexp pattern, reload refresh
restart, rename name, repeat retry again, repository repo project, reset clear, restore recover, return yield, revert
undo rollback, run execute, safe secure, same identical equal unchanged, save store persist write, scan walk traverse
discover, schema structure, send upload push transmit, server host remote backend, share publish, shell bash terminal,
sidebar navigation nav menu, simple simplify, slogan tagline headline, slow sluggish performance, small tiny short,
split divide, start begin launch startup, state status, stats statistics metrics analytics, stream pipe, style css,
symlink link, target destination, temporary temp tmp, terminal tty console, thread goroutine worker, timeout deadline,
try attempt, type typing, unknown unsure indeterminate uncertain ambiguous, unused dead, update upgrade bump, version
release, warn warning notice, website site web, white blank, wrap wrapper
"""


@cache
def synonyms() -> Mapping[str, set[str]]:
    """Returns the other terms of each term's groups."""
    found: dict[str, set[str]] = defaultdict(set)
    for group in _GROUPS.split(","):
        terms = {each[-1] for each in map(terms_of, group.split()) if each}
        for term in terms:
            found[term] |= terms - {term}
    return dict(found)
