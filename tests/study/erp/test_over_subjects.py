from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from p300sda.errors import InputError
from p300sda.study.erp.clusters import cluster_test
from p300sda.study.erp.evoked import as_evoked
from p300sda.study.erp.waves import ALL, Erps, Waves
from tests.study.erp.subjects import TIMES_S, bump

CHANNELS = ("Fz", "C3", "Cz", "C4", "Pz", "odd")


def subject(rng, channels=CHANNELS, **heights):
    """A response of these heights at Cz and Pz, by condition."""
    where = np.isin(channels, ["Cz", "Pz"])[:, None]
    waves = {}
    for name, height in ({ALL: 3} | heights).items():
        means = rng.normal(size=(2, len(channels), 32)) / 2 + [0 * where * bump(), where * bump(height)]
        waves[name] = Waves(np.array([100, 20]), means, means, means[0])
    return Erps(channels, TIMES_S - 0.1, "uV", {}, waves, None)


def cohort(rng, size, prefix="s", **heights):
    return {f"{prefix}{k}": subject(rng, **heights) for k in range(size)}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_grand_average_matches_channels_by_name_and_keeps_its_times(rng):
    one, other = subject(rng, ("Fz", "Pz", "Oz")), subject(rng, ("PZ", "Fz"))
    evoked = as_evoked({"a": one, "b": other})["target"]
    assert (evoked.ch_names, evoked.nave) == (["Fz", "Pz"], 2)
    assert_allclose(evoked.data, (one.waves[ALL].means[1, :2] + other.waves[ALL].means[1, ::-1]) / 2e6)
    assert_allclose(evoked.times, one.times_s, atol=1e-9)
    positions = evoked.get_montage().get_positions()["ch_pos"]
    assert positions["Pz"][1] < 0 < positions["Fz"][1]


def test_counts_are_not_passed_off_as_volts(rng):
    counts = replace(subject(rng), unit="a.u.")
    evoked = as_evoked({"a": counts})["difference"]
    assert_allclose(evoked.data, counts.waves[ALL].difference)
    assert set(evoked.get_channel_types()) == {"misc"}
    with pytest.raises(InputError, match="a and b differ in unit"):
        as_evoked({"a": counts, "b": subject(rng)})
    with pytest.raises(InputError, match=r'"walk" \(found rest\)'):
        as_evoked({"a": subject(rng, rest=1)}, "walk")


def test_the_cluster_is_where_the_response_is(rng):
    subjects = cohort(rng, 10, rest=3, walk=0)
    for conditions, sign in ([], 1), (["walk", "rest"], -1):
        found = cluster_test([subjects], conditions, 200)
        first, second = found.table.iloc[0], found.table.iloc[1]
        assert first.p < 0.01 and second.p > 0.05 and np.sign(first.mass) == sign
        assert {"Cz", "Pz"} <= set(first.channels) and first.start_s < 0.26 < first.end_s < 0.5
        assert found.p.loc["Pz"].iloc[12] == first.p


def test_two_groups_are_compared_by_welch_t(rng):
    groups = cohort(rng, 5, "a", c=4), cohort(rng, 8, "b", c=0)
    found = cluster_test(groups, ["c"], 200)
    samples = ([each.waves["c"].difference for each in group.values()] for group in groups)
    assert_allclose(found.t, stats.ttest_ind(*samples, equal_var=False).statistic)
    assert found.table["p"][0] < 0.05


@pytest.mark.parametrize("sign", [1, -1])
def test_the_p_between_groups_is_two_sided(rng, sign):
    """With one time and no neighbours, each cluster is a point, and the test is that of the largest |t|."""
    samples, names = rng.normal(size=(2, 6, 80)), tuple(f"x{number}" for number in range(80))

    def one_time(values):
        means = np.array([0 * values, sign * values])[..., None]
        waves = {ALL: Waves(np.array([9, 9]), means, means, means[0])}
        return Erps(names, TIMES_S[:1], "uV", {}, waves, None)

    groups = [{str(values[0]): one_time(values) for values in sample} for sample in samples]
    first = cluster_test(groups, permutations=1000).table.iloc[0]
    everyone = np.vstack(samples)
    sides = np.array([np.isin(range(12), side) for side in combinations(range(12), 6)])
    halves = (np.array([everyone[side] for side in each]) for each in (sides, ~sides))
    largest = np.abs(stats.ttest_ind(*halves, axis=1).statistic).max(axis=1)
    assert abs(first.mass) == pytest.approx(largest[0])
    assert first.p == pytest.approx(np.mean(largest >= largest[0]), abs=0.04)


def test_a_test_with_no_power_is_refused(rng):
    with pytest.raises(InputError, match=r"needs 6 subjects.*found 5"):
        cluster_test([cohort(rng, 5)])
    with pytest.raises(InputError, match="share a subject"):
        cluster_test([cohort(rng, 6), cohort(rng, 6)])
