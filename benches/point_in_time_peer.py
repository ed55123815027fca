"""Runs `peer_strong.py` with a user history that has no look-ahead.

usage: point_in_time_peer.py AGE_UNIT TRAIN VAL TEST WINDOW HORIZON [--against FILE ...]

AGE_UNIT is the length of one unit of age on the clock of the publication times. The rows are sorted by
forecast origin and divided into blocks. A block's history has only the events before its first origin.
"""

import importlib
import sys
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from commands import SHARED
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]

BLOCK_COUNT = 24
HISTORY_FEATURE_COUNT = 10
# The pilot regression of the history needs this many cascades.
MIN_HISTORY_CASCADES = 20

sys.path.append(str(SHARED / "peers"))
peer: Any = importlib.import_module("peer_strong")
add_full_history = peer.with_history


@dataclass(frozen=True)
class PointInTimeHistory:
    """Ages are in the unit of the data set. Each `rows` is a `peer_strong.Rows` with one row for each cascade."""

    age_unit: float
    window: float
    horizon: float

    def add_features(self, past: Any, new: Any, _has_text: bool) -> tuple[Floats, Floats]:
        """Replaces `peer_strong.with_history`."""
        rows = past + new
        origins = np.array([cascade.publish for cascade in rows.cascades]) + self.window * self.age_unit
        history = np.zeros((len(origins), HISTORY_FEATURE_COUNT))
        past_count = len(past.cascades)
        for block in np.array_split(np.argsort(origins), BLOCK_COUNT):
            ages = np.minimum(self.window + (origins[block[0]] - origins[:past_count]) / self.age_unit, self.horizon)
            known = np.flatnonzero(ages > self.window)
            if len(known) >= MIN_HISTORY_CASCADES:
                known_rows = self.censor_rows(rows, known, ages[known])
                block_rows = self.censor_rows(rows, block, np.full(len(block), self.window))
                history[block] = add_full_history(known_rows, block_rows, False)[1][:, -HISTORY_FEATURE_COUNT:]
        features = np.hstack([rows.x, history])
        return features[:past_count], features[past_count:]

    def censor_rows(self, rows: Any, indices: NDArray[np.intp], ages: Floats) -> Any:
        """Selects the rows at `indices`, with their events and their growth up to `ages`."""
        cascades = [rows.cascades[index].until(age) for index, age in zip(indices, ages, strict=True)]
        observed = rows.seen[indices]
        growth = np.array([len(cascade.age) for cascade in cascades]) - observed
        # The pilot regression adjusts for the censoring with this feature.
        features = np.column_stack([rows.x[indices], np.log(ages - 0.99 * self.window)])
        owners = np.arange(len(indices))
        return replace(rows, cascades=cascades, owner=owners, seen=observed, x=features, y=np.log2(1 + growth))


def main() -> None:
    age_unit = float(sys.argv.pop(1))
    peer.with_history = PointInTimeHistory(age_unit, window=float(sys.argv[4]), horizon=float(sys.argv[5])).add_features
    peer.main()


if __name__ == "__main__":
    main()
