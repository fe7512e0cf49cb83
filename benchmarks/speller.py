"""Letter errors, dynamic stopping and confidence on Akimpech, leaving one letter out.

python benchmarks/speller.py --data-dir DIR [--slips]
"""

import tempfile
from dataclasses import replace

import numpy as np
from scipy.special import softmax
from timing import arguments, paper_channels, print_table, real_trials

import p300sda
from p300sda.models.letters import find_letters
from p300sda.speller.calibration import USUAL_RELIABILITY
from p300sda.study import Pipeline
from p300sda.study.validation.design import Design
from p300sda.study.validation.evaluation import CrossValidation
from p300sda.study.validation.fitting import Trainer

METHODS, DECODERS, SEQUENCES = ("gsda_stop", "autosda"), ("sum", "overlap"), (1, 3, 5, 15)


def pooled(table, by):
    """Over all subjects' selections."""
    sums = (
        table[["accuracy", "flashes", "confidence"]].mul(table["selections"], axis=0).groupby(table[by]).sum()
    )
    return sums.div(table.groupby(by)["selections"].sum(), axis=0)


def ranking(letters):
    """Of the pairs of a subject's right and wrong letter, the shares with the wrong one lower and higher."""
    right = letters["likeliest"] == letters["target"]
    pairs = letters[right].merge(letters[~right], on="subject", suffixes=("", "_wrong"))
    lead = pairs["confidence"] - pairs["confidence_wrong"]
    return f"{np.mean(lead > 0):.0%} / {np.mean(lead < 0):.0%}"


def with_slips(trials, share, random):
    """Simulated: the labels of this share of the letters point to another item than the one attended."""
    labels, letters = trials.flashes["label"].to_numpy().copy(), find_letters(trials)
    letters = [each for each in letters if each.target is not None]
    for letter in random.choice(letters, round(share * len(letters)), replace=False):
        labels[letter.rows] = random.choice(np.delete(letter.lit, letter.target, axis=1), axis=1)
    return replace(trials, flashes=trials.flashes.assign(label=labels))


def stated_and_right(trials):
    """Each letter's confidence with the usual reliability and with its fold's, and whether it is right."""
    design = Design.of(trials, pipeline := Pipeline())
    trainer = Trainer.of(trials, pipeline.artefacts)
    found = CrossValidation(trials, trainer, design, pipeline, pipeline.methods).run()["autosda"]
    for letter, calibration in design.calibrated(found.calibrations):
        if letter.target is not None:
            evidence = calibration.decoder.log_likelihoods(
                found.scores[letter.rows], letter.lit, letter.onsets_s
            )[-1]
            stated = softmax(evidence).max() * np.array([USUAL_RELIABILITY, calibration.reliability])
            yield *stated, evidence.argmax() == letter.target


def slips(data_dir):
    others = [
        paper_channels(each)
        for name in ("shaabani", "guger2009", "bci-competition-2b")
        for each in real_trials(data_dir, name)
    ]
    akimpech, random, rows = real_trials(data_dir, "akimpech-epochs"), np.random.default_rng(0), []
    listed = p300sda.load_manifest(None, data_dir).subjects("akimpech-epochs")
    cases = [
        ("Akimpech", akimpech),
        ("its subject ASR", [p300sda.load_trials(each) for each in listed if each.name == "ASR"]),
    ]
    for share in (0, 0.1, 0.2, 0.4):
        cases.append(
            (f"{len(others)} others, {share:.0%} slips", [with_slips(each, share, random) for each in others])
        )
    for name, cohort in cases:
        *stated, right = np.array([row for trials in cohort for row in stated_and_right(trials)]).T
        means, brier = np.mean([right, *stated], axis=1), np.mean((stated - right) ** 2, axis=1)
        rows.append([name, len(right), *(f"{x:.1%}" for x in means), *(f"{x:.3f}" for x in brier)])
    columns = [f"{what}, {how}" for what in ("stated", "Brier score") for how in ("always 0.98", "`run`")]
    print_table(["data", "letters", "right", *columns], rows)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--dataset", default="akimpech-epochs")
    parser.add_argument("--slips", action="store_true", help="only the table of users who slip")
    options = parser.parse_args()
    if vars(options).pop("slips"):
        return slips(options.data_dir)
    errors, stopping = [], []
    for decoder in DECODERS:
        pipeline = Pipeline(methods=METHODS, evaluation={"scheme": "letters"}, speller={"decoder": decoder})
        with tempfile.TemporaryDirectory() as out:
            results = p300sda.run(None, pipeline, **vars(options), out=out, quiet=True)
        for method in METHODS:
            speller, dynamic, letters = (
                table[table["method"] == method]
                for table in (results.speller, results.stopping, results.letters)
            )
            fixed, heading = pooled(speller, "sequences"), [f"`{method}`", decoder]
            shares = [f"{1 - fixed['accuracy'].get(count, np.nan):.1%}" for count in SEQUENCES]
            errors.append([*heading, *shares, ranking(letters)])
            for threshold, row in pooled(dynamic, "threshold").loc[[0.8, 0.95]].iterrows():
                as_accurate = np.interp(
                    row["accuracy"], fixed["accuracy"].cummax(), fixed["flashes"], right=np.inf
                )
                rates = [f"{row[name]:.1%}" for name in ("confidence", "accuracy")]
                stopping.append([*heading, threshold, *rates, f"{row['flashes']:.0f}", f"{as_accurate:.0f}"])
    counts = [f"errors at {count}" for count in SEQUENCES]
    print_table(["method", "decoder", *counts, "wrong letter less / more confident"], errors)
    print_table(
        ["method", "decoder", "threshold", "stated", "accuracy", "flashes", "fixed count as accurate"],
        stopping,
    )


if __name__ == "__main__":
    main()
