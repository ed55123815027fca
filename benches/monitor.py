"""Measures `cascade monitor`: its speed and memory on synthetic feeds, and its alerts on real ones.

Start it with `benches/run monitor`, optionally followed by `speed`, `memory` or `alerts`. Times are the CPU seconds of
one thread. Memory is read from /proc, so it needs Linux.
"""

import csv
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from commands import SHARED, run_command

PROGRAM = os.environ.get("CASCADENCE", "target/release/cascadence")
DAY = 86_400
HEADER = b"cascade,user,parent,time\n"
# A period is the unix times that share their first five digits.
PERIOD = 100_000
FIRST_PERIOD = 17_280


@dataclass(frozen=True)
class Usage:
    cpu_seconds: float
    # The peak resident memory after each chunk of the input.
    peak_bytes: list[int]


def measure_run(arguments: Iterable[object], chunks: Iterable[bytes]) -> Usage:
    """Runs the program with `chunks` on a pipe, and discards its output."""
    command = [PROGRAM, "--threads", "1", "cascade", *map(str, arguments)]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    assert process.stdin
    peak_bytes = []
    for chunk in chunks:
        process.stdin.write(chunk)
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak_bytes.append(1024 * int(re.findall(r"VmHWM:\s*(\d+)", status)[0]))
    process.stdin.close()
    _, exit_status, usage = os.wait4(process.pid, 0)
    assert exit_status == 0, command
    return Usage(usage.ru_utime + usage.ru_stime, peak_bytes)


def simulate_events(cascade_count: int, start_range: int, duration: int, mean_size: int) -> list[tuple[int, str]]:
    """Returns the time and the other fields of each event, in order of time. Sizes are heavy-tailed."""
    generator = random.Random(0)
    events = []
    for index in range(cascade_count):
        start = generator.randrange(start_range)
        users = [generator.randrange(10**6)]
        events.append((start, f"{index},{users[0]},,"))
        size = min(5000, int(mean_size * (generator.paretovariate(2) - 1)))
        for age in sorted(int(duration * generator.random() ** 3) + 1 for _ in range(size)):
            parent = generator.choice(users)
            users.append(generator.randrange(10**6))
            events.append((start + age, f"{index},{users[-1]},{parent},"))
    return sorted(events, key=lambda event: event[0])


def generate_periods(template: bytes, count: int) -> Iterator[bytes]:
    """Repeats `template`, in which `@` is the number of the period and `#` that of the previous one."""
    yield HEADER
    for period in range(FIRST_PERIOD, FIRST_PERIOD + count):
        yield template.replace(b"@", b"%d" % period).replace(b"#", b"%d" % (period - 1))


def measure_throughput(model: Path, period_count: int) -> None:
    events = sorted(simulate_events(20_000, PERIOD, DAY - 1, 50), key=lambda event: event[0] % PERIOD)
    template = "".join(f"{'@#'[time // PERIOD]}-{fields}@{time % PERIOD:05}\n" for time, fields in events).encode()
    usage = measure_run(["monitor", model, "-", "--every", "1d", "--top", 20], generate_periods(template, period_count))
    event_count = len(events) * period_count
    print(f"{event_count:,} events, refreshed daily: {event_count / usage.cpu_seconds:,.0f} a second")
    for period in range(period_count // 5, period_count + 1, period_count // 5):
        print(f"  peak memory after {len(events) * period:,}: {usage.peak_bytes[period] / 1e6:.0f} MB")


def measure_refresh(model: Path) -> None:
    start = FIRST_PERIOD * PERIOD
    events = simulate_events(100_000, DAY // 2, DAY // 2 - 2, 20)
    rows = HEADER + "".join(f"{fields}{start + 1 + time}\n" for time, fields in events).encode()
    # These rows make one refresh due, and outlast the pipe's buffer, so that the peak includes it.
    later_rows = b"last,1,,%d\n" % (start + DAY + 1) * 50_000
    monitor = ["monitor", model, "-", "--every", "1d", "--top", 20]
    empty = measure_run(monitor, [HEADER + later_rows])
    intake = measure_run(monitor, [rows])
    refreshed = measure_run(monitor, [rows + later_rows])
    batch = measure_run(["forecast", model, "-", "--now", start + DAY, "--top", 20], [rows])
    seconds = refreshed.cpu_seconds - intake.cpu_seconds
    print(f"{len(events):,} events, no refresh: {len(events) / intake.cpu_seconds:,.0f} a second")
    print(f"a refresh of 100,000 cascades: {seconds:.2f} s; `forecast --now` of their rows: {batch.cpu_seconds:.2f} s")
    print(f"peak bytes for each live event: {(refreshed.peak_bytes[0] - empty.peak_bytes[0]) / len(events):.0f}")


def convert_paths(source: Path, destination: Path) -> Path:
    """Converts DeepHawkes lines to an event table."""
    with destination.open("w") as output:
        output.write(HEADER.decode())
        for line in source.read_text().splitlines():
            cascade, _, start, _, paths = line.split("\t")
            for path, age in (event.rsplit(":", 1) for event in paths.split()):
                parent, user = ["", *path.split("/")][-2:]
                output.write(f"{cascade},{user},{parent},{int(start) + max(0, int(age))}\n")
    return destination


@dataclass(frozen=True)
class Refresh:
    age: float
    observed: int
    probability: float


@dataclass(frozen=True)
class AlertScores:
    precision: float
    recall: float
    # The hours by which each cascade that reached the size was alerted before it did, or 0.
    lead_hours: list[float]

    def format_cells(self) -> str:
        median, mean = statistics.median(self.lead_hours), statistics.mean(self.lead_hours)
        return f"{self.precision:.0%} | {self.recall:.0%} | {median:.2f} | {mean:.2f}"


def score_rule(
    histories: dict[str, list[Refresh]], sizes: dict[str, int], reach: int, should_alert: Callable[[Refresh], bool]
) -> AlertScores:
    """An alert counts towards recall only if it precedes the refresh at which the cascade has the size `reach`."""
    is_correct, lead_hours = [], []
    for cascade, size in sizes.items():
        alert_age = next((row.age for row in histories[cascade] if should_alert(row)), None)
        if alert_age is not None:
            is_correct.append(size >= reach)
        if size >= reach:
            reach_age = next((row.age for row in histories[cascade] if row.observed >= reach), DAY)
            lead_hours.append(0 if alert_age is None else (reach_age - alert_age) / 3600)
    return AlertScores(statistics.mean(is_correct), statistics.mean(lead > 0 for lead in lead_hours), lead_hours)


def compare_alerts(name: str, splits: list[Path], reach: int, directory: Path) -> None:
    train, validation, test = splits
    model, outcomes, feed = (directory / f"{name}.{extension}" for extension in ("model", "outcomes", "feed"))
    run_command(PROGRAM, "cascade", "train", train, "--validation", validation, "--horizon", "1d", "-o", model)
    evaluate = (PROGRAM, "cascade", "evaluate", model, test, "--observed-until", "inf", "--age", "12h")
    run_command(*evaluate, "--outcomes", outcomes)
    sizes = {row["id"]: int(row["observed"]) + int(row["actual"]) for row in csv.DictReader(outcomes.open())}

    # Rows of another cascade, two days after the last, let every cascade reach the horizon.
    rows = list(csv.DictReader(test.open()))
    last_row = rows[0] | {"cascade": "last", "time": max(int(row["time"]) for row in rows) + 2 * DAY}
    with feed.open("w") as output:
        writer = csv.DictWriter(output, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows + [last_row] * 20)
    text = run_command(PROGRAM, "cascade", "monitor", model, feed, "--every", "10min", "--reach", reach)
    lines = [json.loads(line) for line in text.splitlines()]
    histories: dict[str, list[Refresh]] = defaultdict(list)
    for line in lines:
        if line["event"] == "forecast":
            histories[line["id"]].append(Refresh(line["age"], line["observed"], line[f"reach_{reach}"] or 0))

    def score_size(threshold: int) -> AlertScores:
        return score_rule(histories, sizes, reach, lambda row: row.observed >= threshold)

    def score_probability(probability: float) -> AlertScores:
        return score_rule(histories, sizes, reach, lambda row: row.probability >= probability or row.observed >= reach)

    label = f"`{name}`, {sum(size >= reach for size in sizes.values())} of {len(sizes)} reach {reach}"
    for probability in (0.5, 0.8):
        scores = score_probability(probability)
        threshold = next(size for size in range(1, reach + 1) if score_size(size).precision >= scores.precision)
        print(f"| {label} | Probability {probability} | {scores.format_cells()} |")
        print(f"| | Size {threshold} | {score_size(threshold).format_cells()} |")
    print(name, [line for line in lines if line["event"] == "drift"], "last score:", file=sys.stderr)
    print([line for line in lines if line["event"] == "score"][-1], file=sys.stderr)


def measure_alerts(directory: Path) -> None:
    """The size rule has the lowest threshold whose precision on the test split is at least the monitor's."""
    data, names = SHARED / "data/cascades", ("train", "val", "test")
    print("| Data | Rule | Precision | Recall | Median lead, h | Mean lead, h |\n|---|---|---|---|---|---|")
    ced = [convert_paths(data / f"ced/{name}.txt", directory / f"{name}.csv") for name in names]
    compare_alerts("ced", ced, 500, directory)
    compare_alerts("hn_points", [data / f"hn_points/{name}.csv" for name in names], 100, directory)


def main(parts: list[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        model = directory / "simulated.model"
        if parts != ["alerts"]:
            (directory / "past.csv").write_bytes(run_command(PROGRAM, "cascade", "simulate"))
            run_command(PROGRAM, "cascade", "train", directory / "past.csv", "--horizon", "1d", "-o", model)
        if "speed" in parts:
            measure_refresh(model)
        if "memory" in parts:
            measure_throughput(model, 55)
        if "alerts" in parts:
            measure_alerts(directory)


if __name__ == "__main__":
    main(sys.argv[1:] or ["speed", "memory", "alerts"])
