"""Where target minus non-target departs from zero, or differs: MNE's cluster test over subjects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, spatial, special

from p300sda.arrays import Floats
from p300sda.errors import InputError
from p300sda.quiet_mne import quiet_mne
from p300sda.study.erp.scalp import flat_positions
from p300sda.study.erp.waves import ALL, Erps, having, on_common_channels

FORMING_LEVEL = 0.05  # two-sided, of the t that lets a point into a cluster
FEWEST_SUBJECTS = 6  # the signs of fewer cannot give p < 0.05
FEWEST_IN_GROUP = 4  # nor can the splits of smaller groups of one size
PERMUTATIONS = (100, 100_000)


@dataclass(frozen=True, eq=False, repr=False)
class Clusters:
    """The outcome of a cluster permutation test.

    A small p says that there is an effect somewhere. It does not vouch for a cluster's edges.

    Attributes
    ----------
    table : pandas.DataFrame
        Each cluster's `start_s`, `end_s`, `channels`, `mass` (the sum of its t) and `p`, by rising p.
    t : pandas.DataFrame
        Student's t, with a row for each channel and a column for each time in seconds.
    p : pandas.DataFrame
        The p of the cluster that each point is in, and 1 elsewhere.
    subjects : tuple of str
        Those who were tested.

    Examples
    --------
    >>> import p300sda
    >>> six = p300sda.recordings.simulate_dataset("six", subjects=6, letters=3, sequences=5)
    >>> clusters = p300sda.run(six, out="results", quiet=True).cluster_test()
    >>> clusters.t.shape
    (10, 32)
    """

    table: pd.DataFrame
    t: pd.DataFrame
    p: pd.DataFrame
    subjects: tuple[str, ...]

    def __repr__(self) -> str:
        shown = self.table.head().to_string(index=False) if len(self.table) else ""
        return f"{len(self.table)} clusters over {len(self.subjects)} subjects\n{shown}".strip()


def cluster_test(
    groups: Sequence[Mapping[str, Erps]],
    conditions: Sequence[str] = (),
    permutations: int = 1024,
    seed: int = 0,
) -> Clusters:
    """Test one group against zero, or the first against the second.

    Each subject gives target minus non-target: of all flashes, of one condition, or of the first condition
    minus that of the second.
    """
    conditions = list(conditions) or [ALL]
    if len(groups) not in (1, 2) or len(conditions) > 2 or len(set(conditions)) < len(conditions):
        raise InputError("a cluster test takes one or two groups, and one or two different conditions")
    if not PERMUTATIONS[0] <= permutations <= PERMUTATIONS[1] or seed < 0:
        raise InputError(
            f"permutations must be from {PERMUTATIONS[0]} to {PERMUTATIONS[1]}, and seed 0 or more"
        )
    groups = [having(group, conditions) for group in groups]
    subjects = {name: each for group in groups for name, each in group.items()}
    if len(subjects) < sum(map(len, groups)):
        raise InputError("the two groups of a cluster test must not share a subject")
    if min(map(len, groups)) < (FEWEST_SUBJECTS if len(groups) == 1 else FEWEST_IN_GROUP):
        raise InputError(
            f"a cluster test needs {FEWEST_SUBJECTS} subjects, or {FEWEST_IN_GROUP} in each of two groups, "
            f"to reach 5% (found {' and '.join(str(len(group)) for group in groups)})"
        )
    effects: Any = 0
    for sign, condition in zip((1, -1), conditions, strict=False):
        channels, means = on_common_channels(subjects, condition)
        effects = effects + sign * (means[:, 1] - means[:, 0]).swapaxes(1, 2)  # MNE wants channels last
    first = next(iter(subjects.values()))
    samples = np.split(effects, [len(groups[0])])[: len(groups)]
    t, members, p_values = _permute(samples, _adjacency(channels, first.positions), permutations, seed)

    rows: list[tuple[Any, ...]] = []
    p = np.ones_like(t)
    for (times, places), p_value in zip(members, p_values, strict=True):
        p[times, places] = p_value
        names = tuple(channels[place] for place in np.unique(places))
        rows.append((*first.times_s[[times.min(), times.max()]], names, t[times, places].sum(), p_value))
    rows.sort(key=lambda row: (row[-1], -abs(row[-2])))
    table = pd.DataFrame(rows, columns=["start_s", "end_s", "channels", "mass", "p"])
    t_map, p_map = (pd.DataFrame(each.T, pd.Index(channels), first.times_s) for each in (t, p))
    return Clusters(table, t_map, p_map, tuple(subjects))


def _permute(samples: list[Floats], adjacency: Any, permutations: int, seed: int) -> tuple[Any, Any, Any]:
    threshold = special.stdtrit(sum(map(len, samples)) - len(samples), 1 - FORMING_LEVEL / 2)
    options = {"threshold": threshold, "n_permutations": permutations, "stat_fun": _t, "seed": seed}
    with quiet_mne() as mne:
        if len(samples) == 1:
            found = mne.stats.spatio_temporal_cluster_1samp_test(samples[0], adjacency=adjacency, **options)
            return found[:3]
        # Between groups, MNE keeps each permutation's highest mass and not its largest, which halves p.
        # So the negative side becomes a second set of channels, and only the upper tail is tested.
        t, members, p_values, _ = mne.stats.spatio_temporal_cluster_test(
            [np.dstack([each, -each]) for each in samples],
            adjacency=sparse.block_diag([adjacency, adjacency]),
            tail=1,
            **options,
        )
    n_channels = adjacency.shape[0]
    return t[:, :n_channels], [(times, places % n_channels) for times, places in members], p_values


def _t(first: Floats, second: Floats | None = None) -> Floats:
    """Welch's, since groups may differ in size and spread. It is 0 where nothing varies."""
    samples = [first] if second is None else [first, -second]
    mean = np.sum([each.mean(axis=0) for each in samples], axis=0)
    error = np.sqrt(np.sum([each.var(axis=0, ddof=1) / len(each) for each in samples], axis=0))
    return np.divide(mean, error, out=np.zeros_like(mean), where=error > 0)


def _adjacency(channels: list[str], positions: Mapping[str, Any]) -> Any:
    """Neighbours in a triangulation of the scalp. A channel with no place has none, and clusters in time."""
    places, near = flat_positions(channels, positions), np.eye(len(channels), dtype=bool)
    rows = np.array([channels.index(name) for name in places])
    for triangle in spatial.Delaunay(list(places.values())).simplices if places else []:
        for one, other in combinations(rows[triangle], 2):
            near[one, other] = near[other, one] = True
    return sparse.coo_array(near)
