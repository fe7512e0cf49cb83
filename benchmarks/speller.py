"""Letter errors, dynamic stopping and confidence on Akimpech, leaving one letter out.

python benchmarks/speller.py --data-dir DIR
"""

import tempfile

import numpy as np
from timing import arguments, print_table

import p300sda
from p300sda.study import Pipeline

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


def main():
    parser = arguments(__doc__)
    parser.add_argument("--dataset", default="akimpech-epochs")
    options = parser.parse_args()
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
