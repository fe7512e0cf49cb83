"""Letter errors and dynamic stopping on Akimpech, leaving one letter out.

python benchmarks/speller.py --data-dir DIR
"""

import argparse
import tempfile

import numpy as np

import p300sda
from p300sda.study import Pipeline

CASES = [("gsda_stop", "sum"), ("gsda_stop", "overlap"), ("autosda", "overlap")]
SEQUENCES = (1, 3, 5, 15)


def pooled(table, by):
    """Over all subjects' selections."""
    columns = [name for name in ("accuracy", "flashes", "confidence") if name in table]
    sums = table[columns].mul(table["selections"], axis=0).groupby(table[by]).sum()
    return sums.div(table.groupby(by)["selections"].sum(), axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir")
    parser.add_argument("--dataset", default="akimpech-epochs")
    options = parser.parse_args()

    errors = ["| method | decoder | " + " | ".join(f"errors at {n}" for n in SEQUENCES) + " |"]
    errors.append("|---" * (2 + len(SEQUENCES)) + "|")
    stopping = ["| method | decoder | threshold | stated | accuracy | flashes | fixed count as accurate |"]
    stopping.append("|---" * 7 + "|")
    for method, decoder in CASES:
        pipeline = Pipeline(methods=[method], evaluation={"scheme": "letters"}, speller={"decoder": decoder})
        with tempfile.TemporaryDirectory() as out:
            results = p300sda.run(None, pipeline, **vars(options), out=out, quiet=True)
        fixed = pooled(results.speller, "sequences")
        shares = [f"{1 - fixed['accuracy'].get(n, np.nan):.1%}" for n in SEQUENCES]
        errors.append(f"| `{method}` | {decoder} | {' | '.join(shares)} |")
        for threshold, row in pooled(results.stopping, "threshold").loc[0.8:].iterrows():
            as_accurate = np.interp(
                row["accuracy"], fixed["accuracy"].cummax(), fixed["flashes"], right=np.inf
            )
            stopping.append(
                f"| `{method}` | {decoder} | {threshold} | {row['confidence']:.1%} | {row['accuracy']:.1%} "
                f"| {row['flashes']:.0f} | {as_accurate:.0f} |"
            )
    print("\n".join([*errors, "", *stopping]))


if __name__ == "__main__":
    main()
