"""Where letters end, on schedules whose true letters are known."""

import numpy as np
import pytest

from p300sda.recordings.events.letters import find_bounds
from p300sda.recordings.events.targets import changing_target
from p300sda.recordings.manifest.event_keys import SpellerSettings

BEAT_S, CODES = 0.175, 12


def schedule(sequences, pause_s=4.0, rest_s=0.0, seed=0):
    """Onsets, codes, letters, and each flash's number in its letter."""
    chance = np.random.default_rng(seed)
    codes = np.concatenate([chance.permutation(CODES) + 1 for _ in range(sum(sequences))])
    letters = np.repeat(np.arange(len(sequences)), np.multiply(sequences, CODES))
    flashes = np.arange(len(codes))
    onsets_s = flashes * BEAT_S + letters * pause_s + flashes // CODES * rest_s
    shown = np.concatenate([np.arange(count * CODES) + 1 for count in sequences])
    return np.array([onsets_s + chance.normal(0, 0.002, len(codes)), codes, letters, shown])


def bounds(flashes, stated=None, inherited=False, **keys):
    onsets_s, codes = flashes[0], flashes[1].astype(int)
    return find_bounds(onsets_s, codes, stated, SpellerSettings(**keys), CODES, inherited)


def assert_right(flashes, **keys):
    found = bounds(flashes, **keys)
    assert found.doubt is None
    np.testing.assert_array_equal(found.numbers, flashes[2])
    return found


@pytest.mark.parametrize("pause_s", [0.15, 0.6, 4.0, 2 * CODES * BEAT_S])
@pytest.mark.parametrize("sequences", [[5, 5], [2, 2, 2, 2], [3, 9, 2, 6]])
def test_pauses_of_any_length_part_letters_of_any_length(pause_s, sequences):
    flashes = schedule(sequences, pause_s)
    np.testing.assert_array_equal(assert_right(flashes).shown, flashes[3])


@pytest.mark.parametrize("seed", range(20))
def test_rejected_stretches_neither_part_letters_nor_shorten_them(seed):
    chance, flashes = np.random.default_rng(seed), schedule([10] * 4, seed=seed)
    kept = np.ones(flashes.shape[1], bool)
    for start in chance.integers(0, len(kept), 6):
        kept[start : start + chance.integers(1, 11)] = False
    found = assert_right(flashes[:, kept])
    assert np.mean(found.shown == flashes[3, kept]) > 0.95


@pytest.mark.parametrize(
    ("design", "lost", "least_right"),
    [
        ({"pause_s": BEAT_S}, 0.1, 4),
        ({"pause_s": 2 * CODES * BEAT_S}, 0.5, 2),
        ({"pause_s": 0.6}, 0.5, 3),
        ({"rest_s": 0.9}, 0.5, 4),
    ],
)
def test_with_many_markers_lost_letters_are_right_or_in_doubt(design, lost, least_right):
    right = 0
    for seed in range(5):
        flashes = schedule([4] * 3, seed=seed, **design)
        flashes = flashes[:, np.random.default_rng(seed).random(flashes.shape[1]) > lost]
        if (found := bounds(flashes)).doubt is None:
            np.testing.assert_array_equal(found.numbers, flashes[2])
            right += 1
    assert right >= least_right


def test_letters_that_stop_within_a_sequence():
    flashes = np.delete(schedule([3, 5, 2, 4]), np.r_[31:36, 95:96, 110:120], axis=1)
    flashes[0] = BEAT_S * np.arange(flashes.shape[1]) + 4.0 * flashes[2]
    np.testing.assert_array_equal(assert_right(flashes).shown, flashes[3])


def test_pauses_and_rests_of_uneven_length():
    flashes, chance = schedule([6, 2, 4, 7]), np.random.default_rng(0)
    flashes[0] += np.repeat(chance.uniform(1, 1.3, 19).cumsum(), CODES)
    assert_right(flashes)


def test_a_hole_as_long_as_a_pause_is_none_even_without_sequences():
    flashes = schedule([5] * 4)
    flashes[1] = np.random.default_rng(0).integers(1, CODES + 1, 240)
    assert_right(np.delete(flashes, np.s_[80:100], axis=1))


def test_a_lost_sequence_is_no_pause():
    assert_right(np.delete(schedule([6] * 3), np.s_[96:108], axis=1))


@pytest.mark.parametrize("kept", [185, 204, 239])
def test_a_run_that_ends_within_a_letter(kept):
    assert_right(schedule([5] * 4, pause_s=0.5)[:, :kept])


@pytest.mark.parametrize("rest_s", [0.35, 1.0])
def test_rests_after_each_sequence_with_lost_markers(rest_s):
    assert_right(np.delete(schedule([6] * 3, rest_s=rest_s), [7, 35, 36, 100, 150], axis=1))


def test_a_stall_within_a_sequence_is_no_pause():
    flashes = schedule([5] * 3)
    flashes[0, 77:] += 2.9
    assert_right(flashes)


def test_one_short_pause_between_unequal_parts_is_in_doubt_until_a_key_settles_it():
    flashes = schedule([7, 3], pause_s=0.45)
    assert "may or may not end a letter" in bounds(flashes).doubt
    assert_right(flashes, pause_s=0.5)
    whole = bounds(flashes, sequences=10)
    assert (whole.doubt, whole.numbers.max()) == (None, 0)


def test_sequences_part_letters_only_where_the_pauses_agree():
    assert_right(schedule([4] * 3, pause_s=0), sequences=4)
    assert_right(np.delete(schedule([4] * 3, pause_s=0), [5, 60, 61], axis=1), sequences=4)
    assert "were followed" in assert_right(schedule([4] * 3), sequences=6).note
    assert "not whole letters" in bounds(schedule([4] * 3, pause_s=0), sequences=5).doubt
    assert "where it has no pause" in bounds(schedule([6] * 2), sequences=3, inherited=True).doubt


def test_stated_letters_outrank_sequences_and_must_not_hold_a_pause():
    flashes = schedule([4, 2], pause_s=0)
    assert_right(flashes, stated=flashes[2], sequences=3)
    flashes = schedule([3] * 4)
    assert "has a pause of 4.1" in bounds(flashes, stated=flashes[2] // 2).doubt
    assert_right(flashes, stated=flashes[2] // 2, pause_s=2)


def test_codes_drawn_at_random_keep_one_letter_across_rejected_epochs():
    codes = np.random.default_rng(0).integers(1, CODES + 1, 200)
    kept = np.delete(np.arange(200), [9, 30, 31, 70, 71, 72, 73])
    found = assert_right(np.array([1.5 * kept, codes[kept], 0 * kept]))
    np.testing.assert_array_equal(found.shown, kept + 1)


def test_a_change_of_target_is_told_from_shuffled_labels():
    _, codes, letters, _ = schedule([5] * 4).astype(int)
    labels = ((codes == letters + 1) | (codes == 7)).astype(int)
    assert changing_target(labels, codes, letters) is None
    assert changing_target(labels, codes, np.minimum(letters, 2)) == 2
    for seed in range(20):
        assert changing_target(np.random.default_rng(seed).permutation(labels), codes, letters) is None
