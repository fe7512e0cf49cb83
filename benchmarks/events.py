"""How often letters are told apart rightly, and how often a drifting clock is found.

python benchmarks/events.py --data-dir DIR [letters] [drift]
"""

import re
from collections import Counter
from dataclasses import dataclass
from unittest import mock

import numpy as np
from timing import print_table, run_parts

from p300sda import InputError
from p300sda.recordings import Recording, load_manifest, load_trials
from p300sda.recordings.events.drift import require_no_drift, responses_of
from p300sda.recordings.events.letters import find_bounds
from p300sda.recordings.loading import runs
from p300sda.recordings.manifest.event_keys import SpellerSettings
from p300sda.recordings.simulation import simulate_run

BEAT_S = 0.1875


@dataclass(frozen=True)
class Design:
    """A simulated speller. A pair is a range to draw from."""

    pause_s: tuple[float, float] = (5.0, 5.0)
    rest_s: tuple[float, float] = (0.0, 0.0)  # after each sequence
    delay_s: tuple[float, float] = (0.0, 0.0)  # after each flash
    stall_s: float = 0.0  # once in the recording
    letters: tuple[int, int] = (3, 6)
    sequences: tuple[int, ...] = (5, 10, 15)
    stops: str = ""  # early: after any "sequence", or any "flash"
    permuted: bool = True  # each sequence shows every code once
    stated: bool = False  # the manifest gives the sequences


DESIGNS = {
    "Pauses of 5 s": Design(),
    "Pauses of 0.64 s": Design(pause_s=(0.64, 0.64)),
    "Pauses of one beat": Design(pause_s=(BEAT_S, BEAT_S)),
    "Pauses of 24 beats": Design(pause_s=(4.5, 4.5)),
    "Pauses of 2 to 8 s": Design(pause_s=(2, 8)),
    "Pauses of 2 to 2.2 s": Design(pause_s=(2, 2.2)),
    "No pauses, with `sequences`": Design(pause_s=(0, 0), stated=True),
    "Pauses of one beat, with `sequences`": Design(pause_s=(BEAT_S, BEAT_S), stated=True),
    "Early stopping": Design(stops="sequence"),
    "Early stopping, pauses of 0.6 s": Design(stops="sequence", pause_s=(0.6, 0.6)),
    "Early stopping, pauses of 2 to 8 s": Design(stops="sequence", pause_s=(2, 8)),
    "Stopping within a sequence": Design(stops="flash"),
    "Rests of 1 s": Design(rest_s=(1, 1)),
    "Rests of two beats": Design(rest_s=(0.375, 0.375)),
    "Rests of 1 to 1.3 s": Design(rest_s=(1, 1.3)),
    "Flashes delayed by up to 17 ms": Design(delay_s=(0, 0.017)),
    "Flashes delayed by up to 150 ms": Design(delay_s=(0, 0.15)),
    "A stall of 3 s": Design(stall_s=3),
    "A stall of 0.15 s": Design(stall_s=0.15),
    "Codes drawn at random": Design(permuted=False),
    "One letter": Design(letters=(1, 1)),
    "Two letters": Design(letters=(2, 2)),
    "One sequence a letter": Design(sequences=(1,)),
    "One sequence a letter, pauses of 2 to 8 s": Design(sequences=(1,), pause_s=(2, 8)),
    "Two sequences a letter": Design(sequences=(2,)),
}
LOSSES = ("none", "the end", "one stretch", "10% singly", "10% in stretches", "half")


def schedule(design, chance):
    """Each flash's onset, code and letter; and the sequences in a letter."""
    length, sequences = chance.choice([6, 12, 14]), int(chance.choice(design.sequences))
    intervals_s, codes, letters = [], [], []
    for letter in range(chance.integers(design.letters[0], design.letters[1] + 1)):
        count = chance.integers(2, 12) if design.stops else sequences
        own = np.concatenate([chance.choice(length, length, not design.permuted) + 1 for _ in range(count)])
        own = own[: len(own) - chance.integers(length) * (design.stops == "flash")]
        after_s = BEAT_S + chance.uniform(*design.delay_s, len(own))
        after_s[length - 1 :: length] += chance.uniform(*design.rest_s, len(own) // length)
        after_s[-1] += chance.uniform(*design.pause_s)
        intervals_s, codes, letters = [*intervals_s, *after_s], [*codes, *own], letters + [letter] * len(own)
    intervals_s[chance.integers(len(codes) - 1)] += design.stall_s
    onsets_s = np.cumsum([0, *intervals_s[:-1]]) + chance.normal(0, chance.choice([0, 0.004]), len(codes))
    return onsets_s, np.array(codes), np.array(letters), sequences


def kept_flashes(loss, letters, chance):
    count = len(letters)
    kept = chance.random(count) >= {"10% singly": 0.1, "half": 0.5}.get(loss, 0)
    stretches, longest = {"one stretch": (1, 29), "10% in stretches": (max(1, count // 70), 13)}.get(
        loss, (0, 0)
    )
    for start in chance.integers(count, size=stretches):
        kept[start : start + chance.integers(longest) + 1] = False
    if loss == "the end":
        kept[count - chance.integers(1, np.sum(letters == letters[-1])) :] = False
    return kept


def outcome(design, loss, chance):
    onsets_s, codes, letters, sequences = schedule(design, chance)
    while (kept := kept_flashes(loss, letters, chance)).sum() < 2:
        pass
    settings = SpellerSettings(sequences=sequences if design.stated else None)
    found = find_bounds(onsets_s[kept], codes[kept], None, settings, len(set(codes[kept])))
    is_right = np.array_equal(np.diff(found.numbers) > 0, np.diff(letters[kept]) > 0)
    return "in doubt" if found.doubt else "right" if is_right else "wrong"


def letters_rows(count=20, seed=1, designs=DESIGNS):
    totals = {loss: Counter() for loss in LOSSES}
    for name, design in designs.items():
        chance, row = np.random.default_rng([seed, list(DESIGNS).index(name)]), [name]
        for loss in LOSSES:
            counts = Counter(outcome(design, loss, chance) for _ in range(count))
            totals[loss] += counts
            row.append(f"{counts['wrong']} / {counts['in doubt']}")
        yield row
    yield [
        f"All {count * len(designs)}",
        *(f"{each['wrong']} / {each['in doubt']}" for each in totals.values()),
    ]


def letters(data_dir):
    print_table(
        ["simulated design: wrong / in doubt, of 20", *(f"lost: {loss}" for loss in LOSSES)], letters_rows()
    )


CONTINUOUS = ["bci2000", "openvibe", "gtec", "bci-competition-2b", "guger2009", "shaabani", "muse"]
CONTINUOUS += ["guess-the-number", "openvibe-ov", "bids-openbci", "unicorn-xdf"]
DRIFTS = (0.001, 0.0025, 0.0045)


def real_subjects(data_dir):
    """For each continuous run: its signal, rate, onsets in samples and labels, as the loader finds them."""
    for dataset in CONTINUOUS:
        for subject in load_manifest(None, data_dir).subjects(dataset):
            with mock.patch.object(runs, "contrast_of", wraps=runs.contrast_of) as spy:
                load_trials(subject)
            calls = (call.args for call in spy.call_args_list)
            yield [(each.signal[rows], each.rate, onsets, labels) for each, rows, onsets, labels, _ in calls]


def simulated_subjects():
    for subject in range(20):
        made = (simulate_run("DRIFT", 8, 15, (subject,), run=number) for number in (1, 2, 3))
        yield [(run.signal, run.rate_hz, run.onsets, run.labels) for run in made]


def responses(signal, rate_hz, onsets, labels):
    # Onsets on whole samples are not searched.
    onsets = onsets + np.random.default_rng(0).uniform(-0.5, 0.5, len(onsets))
    return responses_of(Recording(signal, rate_hz), list(range(len(signal))), onsets, labels)


def ratio_found(found):
    try:
        require_no_drift(found)
    except InputError as error:
        return float(re.search(r"clock_ratio: ([\d.]+)", str(error))[1])
    return None


def sound_and_unrelated(run, chance, lag_s, has_hum):
    """The responses in some of the channels, to part of the flashes: with right onsets, and with others."""
    signal, rate_hz, onsets, labels = run
    part = signal[chance.permutation(len(signal))[: chance.integers(1, 9)]]
    phases = 2 * np.pi * chance.choice([50, 60]) * chance.uniform(0.999, 1.001) * np.arange(part.shape[1])
    part = part + has_hum * 50 * np.median(np.abs(np.diff(part))) * np.sin(phases / rate_hz)
    kept = np.s_[: chance.integers(len(onsets) // 3, len(onsets))]
    return (
        responses(part, rate_hz, onsets[kept] + lag_s * rate_hz, labels[kept]),
        responses(part[:, ::-1], rate_hz, onsets[kept] * chance.uniform(0.7, 0.85), labels[kept]),
    )


def drift_rows(name, subjects, draws, seed=0):
    chance, alone, together, errors_s = np.random.default_rng(seed), Counter(), Counter(), []

    def count(column, found):
        ratios = [ratio_found([each]) for each in found]
        alone[column] += sum(map(bool, ratios))
        ratio = next(filter(None, ratios), None) or ratio_found(found)
        together[column] += bool(ratio)
        return ratio

    for subject in subjects:
        alone["all"] += len(subject)
        together["all"] += 1
        for size in DRIFTS:
            ratio = 1 + size * chance.choice([-1, 1])
            if found := count(
                size, [responses(x, rate, onsets * ratio, y) for x, rate, onsets, y in subject]
            ):
                errors_s.append(abs(found - ratio) * subject[0][2][-1] / subject[0][1])
        for draw in range(draws):
            lag_s = chance.uniform(-0.4, 0.4) * (draw % 3 == 2)
            pairs = [sound_and_unrelated(run, chance, lag_s, draw % 2) for run in subject]
            for column, found in zip(("sound", "unrelated"), zip(*pairs, strict=True), strict=True):
                count(column, found)
    for unit, counts in (("runs", alone), ("subjects", together)):
        alarms = (f"{counts[column]} of {draws * counts['all']}" for column in ("sound", "unrelated"))
        error = f"{1000 * max(errors_s):.0f} ms" * (unit == "subjects")
        yield [f"{counts['all']} {name} {unit}", *(counts[size] for size in DRIFTS), error, *alarms]


def drift(data_dir):
    found = [f"{size:.2%} found" for size in DRIFTS]
    print_table(
        ["tried", *found, "most drift left", "refused with right onsets", "refused with no response"],
        [*drift_rows("real", real_subjects(data_dir), 18), *drift_rows("simulated", simulated_subjects(), 6)],
    )


if __name__ == "__main__":
    run_parts(__doc__, letters=letters, drift=drift)
