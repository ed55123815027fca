"""Scores the default cascade model and strong feature peers on real cascades and count snapshots.

Start it with `benches/run cascade-accuracy`. Further arguments select data sets by the start of their
names. We train one model for each seed, and the peer is retrained for each age and horizon. Our
scores are means over the seeds. A negative change means that our error is the lower one, and its
interval is a 95% paired bootstrap over the test cascades.
"""

import csv
import math
import sys
import tempfile
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from statistics import mean

from commands import SHARED, run_command, run_json_command

CASCADE_COMMAND = ("cargo", "run", "--quiet", "--release", "--bin", "cascadence", "--", "cascade")
DATA = SHARED / "data/cascades"
SEEDS = (0, 1, 2)
HOUR = 3600
DAY = 24 * HOUR
# The peer prints an MSLE to four decimals.
MSLE_TOLERANCE = 1e-4
# The peer treats every cascade as complete, which is not our default.
KEEP_EVERY_CASCADE = ("--observed-until", "inf")
PEER_COMMAND = (sys.executable, SHARED / "peers/peer_strong.py")
POINT_IN_TIME_PEER_COMMAND = (sys.executable, Path(__file__).with_name("point_in_time_peer.py"))


@dataclass(frozen=True)
class AgeHorizon:
    """An age and a horizon, in the unit of a data set's ages."""

    age: int
    horizon: int


def build_grid(ages: list[int], horizons: list[int]) -> tuple[AgeHorizon, ...]:
    return tuple(AgeHorizon(age, horizon) for age, horizon in product(ages, horizons))


@dataclass(frozen=True)
class DataSet:
    """A directory with training, validation and test splits."""

    name: str
    suffix: str
    window: AgeHorizon = AgeHorizon(HOUR, DAY)
    grid: tuple[AgeHorizon, ...] = build_grid([600, HOUR, 3 * HOUR], [6 * HOUR, DAY])
    # These flags mean the same to both sides.
    label_flags: tuple[str, ...] = ()
    covariate_flags: tuple[str, ...] = ()
    # If set, the peer also runs with a point-in-time history. This is the unit of the ages in seconds.
    point_in_time_age_unit: int | None = None

    @property
    def title(self) -> str:
        return f"{self.name} with covariates" if self.covariate_flags else self.name


CED = DataSet("ced", ".txt")
DATA_SETS = [
    CED,
    DataSet(
        "hepph",
        ".txt",
        window=AgeHorizon(365, 1095),
        grid=build_grid([183, 365, 548], [730, 1095]),
        point_in_time_age_unit=DAY,
    ),
    DataSet("pheme", ".csv", point_in_time_age_unit=1),
    DataSet("reddit_ireland", ".csv"),
    DataSet("weibo_head", ".txt", grid=(), label_flags=("--label-from-count",)),
    replace(CED, grid=(), covariate_flags=("--covariates", str(DATA / "ced/covariates.csv"))),
]


@dataclass(frozen=True)
class SnapshotSet:
    """A directory with splits of count snapshots, which are forecast to one day."""

    name: str
    hours: tuple[int, ...]
    covariates: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return f"{self.name} with {' and '.join(self.covariates)}" if self.covariates else self.name


SNAPSHOT_SETS = [
    SnapshotSet("hn_points", (1, 3, 6)),
    SnapshotSet("hn_points", (1, 3, 6), ("rank", "comments")),
    SnapshotSet("facebook_news", (3, 6, 12)),
]


@dataclass(frozen=True)
class Scores:
    """Both sides' scores in one cell."""

    cascades: int
    msle: float
    peer_msle: float
    change: str
    crps: float
    bias: float
    mean_ratio: float
    coverage: float
    adjusted_coverage: float
    top_decile_coverage: float


def copy_without_duplicates(file: Path, directory: Path) -> Path:
    """Copies `file` without duplicate events, which we would count once and the peer twice."""
    copy = directory / file.name
    with file.open(encoding="utf-8", newline="") as source, copy.open("w", encoding="utf-8", newline="") as out:
        if file.suffix == ".csv":
            rows = {tuple(row[:4]): row for row in csv.reader(source)}
            csv.writer(out).writerows(rows.values())
            return copy
        for line in source:
            start, _, events = line.rpartition("\t")
            print(start, " ".join(dict.fromkeys(events.split())), sep="\t", file=out)
    return copy


class Comparison:
    """Our models of one data set, and the files that both sides read."""

    def __init__(self, data: DataSet, directory: Path) -> None:
        self.data = data
        self.directory = directory
        parts = [DATA / data.name / f"{part}{data.suffix}" for part in ("train", "val", "test")]
        self.train, self.validation, self.test = (copy_without_duplicates(part, directory) for part in parts)
        self.models = [self.train_model(seed) for seed in SEEDS]

    def train_model(self, seed: int) -> Path:
        model = self.directory / f"model-{seed}.bin"
        files = [self.train, "--validation", self.validation, "--output", model]
        target_flags = ["--window", self.data.window.age, "--horizon", self.data.window.horizon]
        flags = [*self.data.label_flags, *self.data.covariate_flags, *KEEP_EVERY_CASCADE]
        run_command(*CASCADE_COMMAND, "train", *files, *target_flags, "--seed", seed, *flags)
        return model

    def score(self, cell: AgeHorizon, peer_command: tuple[object, ...]) -> Scores:
        outcomes = [model.with_suffix(".csv") for model in self.models]
        flags = ["--age", cell.age, "--horizon", cell.horizon, *self.data.covariate_flags, *KEEP_EVERY_CASCADE]
        ours = [
            run_json_command(*CASCADE_COMMAND, "evaluate", model, self.test, "--json", "--outcomes", file, *flags)
            for model, file in zip(self.models, outcomes, strict=True)
        ]
        files = [self.train, self.validation, self.test]
        peer_flags = [*self.data.label_flags, *self.data.covariate_flags, "--against", *outcomes]
        peer = run_json_command(*peer_command, *files, cell.age, cell.horizon, *peer_flags)

        msle = mean(run["msle"] for run in ours)
        if not math.isclose(msle, peer["cascadence"], abs_tol=MSLE_TOLERANCE):
            raise SystemExit(f"our MSLE is {msle:.4f} by our labels, and {peer['cascadence']} by the peer's")
        percent, low, high = peer["change_percent"]
        tables = [read_outcomes(file) for file in outcomes]
        return Scores(
            cascades=ours[0]["cascades"],
            msle=msle,
            peer_msle=peer["msle"],
            change=f"{percent:+.1f}% ({low:+.1f} to {high:+.1f})",
            crps=mean(run["crps"] for run in ours),
            bias=mean(run["bias"] for run in ours),
            mean_ratio=mean(run["mean_ratio"] for run in ours),
            coverage=mean(run["coverage"] for run in ours),
            adjusted_coverage=mean(compute_adjusted_coverage(table) for table in tables),
            top_decile_coverage=mean(compute_coverage(select_top_decile(table)) for table in tables),
        )


@dataclass(frozen=True)
class Outcome:
    observed: float
    low: float
    high: float
    actual: float


def read_outcomes(file: Path) -> list[Outcome]:
    with file.open(encoding="utf-8", newline="") as source:
        rows = list(csv.DictReader(source))
    return [Outcome(*(float(row[name]) for name in ("observed", "low", "high", "actual"))) for row in rows]


def compute_coverage(outcomes: list[Outcome]) -> float:
    return mean(outcome.low <= outcome.actual <= outcome.high for outcome in outcomes)


def compute_adjusted_coverage(outcomes: list[Outcome]) -> float:
    """Subtracts the 10% lower tail of each interval that starts at zero, since no outcome can fall below it."""
    return compute_coverage(outcomes) - 0.1 * mean(outcome.low == 0 for outcome in outcomes)


def select_top_decile(outcomes: list[Outcome]) -> list[Outcome]:
    ordered = sorted(outcomes, key=lambda outcome: -outcome.observed)
    return ordered[: math.ceil(len(ordered) / 10)]


def format_row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def format_window_row(title: str, scores: Scores) -> str:
    errors = [f"{scores.msle:.3f}", f"{scores.peer_msle:.3f}", scores.change, f"{scores.crps:.3f}"]
    return format_row(title, f"{scores.cascades:,}", *errors, f"{scores.coverage:.0%}", f"{scores.mean_ratio:.0%}")


def format_grid_row(title: str, cells: list[Scores]) -> str:
    def format_range(values: list[float], format_spec: str) -> str:
        return f"{min(values):{format_spec}} to {max(values):{format_spec}}"

    return format_row(
        title,
        f"{mean(cell.msle for cell in cells):.3f}",
        f"{mean(cell.peer_msle for cell in cells):.3f}",
        format_range([cell.bias for cell in cells], "+.2f"),
        format_range([cell.coverage for cell in cells], ".0%"),
        format_range([cell.adjusted_coverage for cell in cells], ".0%"),
        format_range([cell.top_decile_coverage for cell in cells], ".0%"),
        format_range([cell.mean_ratio for cell in cells], ".0%"),
    )


def score_snapshots(data: SnapshotSet, directory: Path) -> str:
    """Returns a table row with both sides' scores, which are means over the ages."""
    train, validation, test = (DATA / data.name / f"{part}.csv" for part in ("train", "val", "test"))
    ages = [hours * HOUR for hours in data.hours]
    covariate_flags = [f"--covariate={name}" for name in data.covariates]
    model = directory / "model.bin"
    runs = []
    for seed in SEEDS:
        files = [train, "--validation", validation, "--output", model]
        run_command(*CASCADE_COMMAND, "train", *files, "--horizon", DAY, "--seed", seed, *covariate_flags)
        evaluate_command = [*CASCADE_COMMAND, "evaluate", model, test, "--json", *KEEP_EVERY_CASCADE]
        runs += [run_json_command(*evaluate_command, "--age", age) for age in ages]
    peer_command = [sys.executable, SHARED / "peers/peer_snapshots.py", DATA / data.name]
    peer = run_json_command(*peer_command, DAY, *ages, *covariate_flags)
    sample_count = sum(run["cascades"] for run in runs[: len(ages)])
    if sample_count != peer["sample_count"]:
        raise SystemExit(f"we scored {sample_count} forecasts, and the peer scored {peer['sample_count']}")
    msle, coverage, mean_ratio = (mean(run[name] for run in runs) for name in ("msle", "coverage", "mean_ratio"))
    errors = [f"{msle:.3f}", f"{peer['msle']:.3f}", f"{msle / peer['msle'] - 1:+.1%}"]
    return format_row(data.title, ", ".join(map(str, data.hours)), *errors, f"{coverage:.1%}", f"{mean_ratio:.0%}")


def print_table(headings: list[str], rows: list[str]) -> None:
    print(format_row(*headings), "|---" * len(headings) + "|", *rows, "", sep="\n")


def main() -> None:
    if not SHARED.exists():
        raise SystemExit(f"the accuracy tables need {SHARED}")
    # Every name starts with the empty string.
    prefixes = tuple(sys.argv[1:]) or ("",)
    window_rows = []
    grid_rows = []
    for data in DATA_SETS:
        if not data.name.startswith(prefixes):
            continue
        peer_commands: dict[str, tuple[object, ...]] = {data.title: PEER_COMMAND}
        if data.point_in_time_age_unit:
            command = (*POINT_IN_TIME_PEER_COMMAND, data.point_in_time_age_unit)
            peer_commands[f"{data.title}, point-in-time peer"] = command
        with tempfile.TemporaryDirectory() as directory:
            comparison = Comparison(data, Path(directory))
            for title, peer_command in peer_commands.items():
                scores = {cell: comparison.score(cell, peer_command) for cell in {data.window, *data.grid}}
                window_rows.append(format_window_row(title, scores[data.window]))
                if data.grid:
                    grid_rows.append(format_grid_row(title, [scores[cell] for cell in data.grid]))
    with tempfile.TemporaryDirectory() as directory:
        snapshot_sets = [data for data in SNAPSHOT_SETS if data.name.startswith(prefixes)]
        snapshot_rows = [score_snapshots(data, Path(directory)) for data in snapshot_sets]
    errors = ["MSLE", "Peer's MSLE"]
    print_table(["Data", "Test cascades", *errors, "Change", "CRPS", "Coverage", "Mean ratio"], window_rows)
    coverages = ["Coverage", "Adjusted coverage", "Coverage in the top decile"]
    print_table(["Data", *errors, "Bias", *coverages, "Mean ratio"], grid_rows)
    print_table(["Data", "Ages in hours", *errors, "Change", "Coverage", "Mean ratio"], snapshot_rows)


if __name__ == "__main__":
    main()
