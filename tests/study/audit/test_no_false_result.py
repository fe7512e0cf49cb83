"""Whatever befalls a sound simulated study, `run` gives the clean result or refuses.

P300SDA_CHANGES sets how many seeded changes are tried.
"""

import os
import re
import warnings
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pytest
import yaml

import p300sda
from p300sda.errors import FailureWarning
from p300sda.study import Pipeline
from tests.recordings import lab
from tests.recordings.audit.runs import (
    KEYS,
    cropped,
    joined,
    low_passed,
    only,
    pulses,
    sound,
    with_channel,
    with_response,
    with_signal,
)

PIPELINE = {"methods": ["shrinkage_lda"], "evaluation": {"folds": 4}}
TEXT = "HOPELIMB"


@dataclass
class Study:
    """Anna's runs are changed. Ben's are there to be copied."""

    anna: list = field(default_factory=lambda: [with_response(sound(number), 8) for number in (1, 2)])
    ben: list = field(default_factory=lambda: [sound(1, 1)])
    clock_s: float = 0.0  # the time of the first sample
    events_from_s: float = 0.0  # what the event file calls that time
    slack: float = 0.005  # of the AUC, as a change may take away flashes or add noise
    reference: tuple | None = None  # another view of the response, so the clean result must have it too

    def change(self, rng, how):
        """One of Anna's runs, or both."""
        chosen = [(0,), (1,), (0, 1)][rng.integers(3)]
        self.anna = [how(run) if number in chosen else run for number, run in enumerate(self.anna)]

    def results(self, folder, reference=None):
        for name in ("anna", "ben"):
            for number, run in enumerate(getattr(self, name), 1):
                times_s = self.clock_s + np.arange(run.signal.shape[1]) / run.rate_hz
                lab.save_mat(folder / f"{name}_{number}.mat", run, trig=None, time=times_s)
                events = {"onset": self.events_from_s + run.onsets / run.rate_hz, "code": run.codes}
                pd.DataFrame(events | {"kind": run.labels}).to_csv(
                    folder / f"{name}_{number}.csv", index=False
                )
        events = {"file": "{recording}.csv", "source": "kind", "target": 1, "nontarget": 0, "codes": "code"}
        keys = KEYS | {"files": "{subject}_{run}.mat", "time": "time", "events": events}
        (folder / "data_manifest.yaml").write_text(yaml.safe_dump({"datasets": {"lab": keys}}))
        with warnings.catch_warnings(action="ignore", category=FailureWarning):
            return p300sda.run(
                folder,
                Pipeline(**PIPELINE, preprocessing={"reference": reference}),
                out=folder / "results",
                jobs=1,
                quiet=True,
            )


def copy(study, rng):
    run = (study.anna + study.ben)[rng.integers(3)]
    signal = low_passed(run.signal, rng.uniform(14, 40), causal=rng.random() < 0.5) * rng.uniform(0.8, 1.25)
    signal = (signal - rng.integers(2) * signal[rng.integers(6)] / 2)[rng.permutation(6)]
    first = rng.integers(4)
    part = cropped(with_signal(run, signal), *500 + 4480 * np.array([first, rng.integers(first, 4) + 1]))
    study.anna = [*study.anna, part] if rng.random() < 0.5 else [study.anna[0], joined(study.anna[1], part)]


def crop(study, rng):
    run = study.anna[1]
    study.anna[1] = cropped(run, rng.integers(0, 3000), run.signal.shape[1] - rng.integers(0, 3000))
    study.slack = 0.04


def rescale(study, rng):
    gain = rng.choice([1e-6, 1e-3, 1 / 24, 1 / 4, 3, 10, 50, 1e3, 1e6])
    study.change(rng, lambda run: with_signal(run, run.signal * gain))


def re_reference(study, rng):
    rows = [[0, 1, 2, 3, 4, 5], [2], [1, 3]][rng.integers(3)]
    study.change(rng, lambda run: with_signal(run, run.signal - run.signal[rows].mean(axis=0)))
    study.reference = tuple(sound().channels[row] for row in rows)


def swap_labels(study, rng):
    swapped = np.repeat(rng.permutation(4) <= rng.integers(4), 72)
    study.change(rng, lambda run: replace(run, labels=run.labels ^ swapped))


def leak_label(study, rng):
    height_uv, delay_s = rng.uniform(15, 100) * rng.choice([-1, 1]), rng.choice([0, 0, 0.02, 0.1, 0.3])
    high_hz, spread = rng.choice([30, 60, 120]), rng.uniform(0.5, 1.5, 7) * rng.choice([0, 1])
    noise = rng.normal(0, 3, (2, study.anna[0].signal.shape[1]))
    study.anna = [with_channel(run, each) for run, each in zip(study.anna, noise, strict=True)]
    weights = np.r_[spread[:6], 1]
    study.change(
        rng,
        lambda run: with_signal(
            run,
            run.signal + np.outer(weights, low_passed(pulses(run, height_uv * run.labels, delay_s), high_hz)),
        ),
    )


def lose_markers(study, rng):
    kept = rng.random(288) > rng.choice([0, 0.01, 0.04, 0.2])
    start = rng.integers(288)
    kept[start : start + rng.choice([1, 6, 15, 30])] = False
    study.change(rng, lambda run: only(run, kept))
    study.slack = 0.04


def shorten_pauses(study, rng):
    cut = rng.choice([700, 900, 960, 1000, 1024])  # of a pause's 1024 samples

    def hurried(run):
        dropped = (run.onsets[72::72, None] - 1 - np.arange(cut)).ravel()
        return replace(
            run, signal=np.delete(run.signal, dropped, 1), onsets=run.onsets - np.arange(288) // 72 * cut
        )

    study.change(rng, hurried)
    study.slack = 0.03


def shift_clock(study, rng):
    study.clock_s = rng.choice([0.3, 1, 3, 20, 500, 1.7e9])
    study.events_from_s = rng.choice([0, study.clock_s])


CHANGES = [
    copy,
    crop,
    rescale,
    re_reference,
    swap_labels,
    leak_label,
    lose_markers,
    shorten_pauses,
    shift_clock,
]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    results = Study().results(tmp_path_factory.mktemp("clean"))
    assert results.failures.empty
    assert 0.8 < results.subjects.auc[0] < 0.95  # so that a false result would show, on either side
    return results


@pytest.mark.parametrize("seed", range(int(os.environ.get("P300SDA_CHANGES", 2 * len(CHANGES)))))
def test_a_changed_study_gives_the_clean_result_or_is_refused(clean, tmp_path, seed):
    study, change = Study(), CHANGES[seed % len(CHANGES)]
    change(study, np.random.default_rng(seed))
    results = study.results(tmp_path)
    if "anna" in set(results.failures.subject):
        for reason in results.failures.reason:  # a refusal names the key that mends it, and a crash does not
            assert re.search(r'"\w.*".* in the (manifest|pipeline)', reason), (change.__name__, reason)
        return
    if study.reference:
        clean = Study().results(tmp_path, study.reference)
    got, expected = (each.subjects.set_index("subject").auc for each in (results, clean))
    assert got["anna"] == pytest.approx(expected["anna"], abs=study.slack), change.__name__
    letters = results.letters.query("subject == 'anna'")
    if letters.empty:  # their bounds are in doubt, which does not touch the AUC
        assert change in (shorten_pauses, lose_markers)
        assert results.notes.query("subject == 'anna'").note.str.contains("speller: sequences").any()
        return
    assert "".join(letters.target) == TEXT, change.__name__
    assert (letters.spelled == letters.target)[letters.confidence > 0.99].all(), change.__name__
