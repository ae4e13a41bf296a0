import statistics
import time

median = statistics.median

# Prints a command's seconds, processor seconds and peak kilobytes.
# A child's peak memory starts at its parent's, so the parent must be small.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


def p95(times):
    return sorted(times)[int(0.95 * (len(times) - 1))]


def timed(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def in_turn(rounds, **works):
    """Each one's times. They take turns, so that a busy moment slows them alike."""
    times = {name: [] for name in works}
    for _ in range(rounds):
        for name, work in works.items():
            times[name].append(timed(work))
    return times


def compare(label, ours, theirs, most=None, unit="ms"):
    """`most` is the target for the ratio."""
    scale, ratio = 1000 if unit == "ms" else 1, ours / theirs
    verdict = "" if most is None else f"  {'meets' if ratio <= most else 'MISSES'} {most:.2g}"
    print(f"  {label:62} {scale * ours:9.2f} / {scale * theirs:9.2f} {unit} = {ratio:6.2f}{verdict}", flush=True)
