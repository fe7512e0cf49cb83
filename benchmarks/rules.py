"""Every rule that chooses the penalties, on every public recording, from 120 training flashes to all."""

import warnings

import pandas as pd
from joblib import Parallel, delayed
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits
from timing import arguments, paper_channels, print_table, real_trials

from p300sda import GSDA, SDA
from p300sda.classifiers.training import TrainingSet
from p300sda.recordings import Preprocessing
from p300sda.study.pipeline import Evaluation
from p300sda.study.validation.splits import Timeline, learning_splits, make_folds

GROUPS = {
    "Akimpech": ["akimpech-epochs"],
    "spellers": ["gtec", "bci2000", "openvibe", "bci-competition-2b"],
    "other": ["muse", "guess-the-number"],
    "64 channels": ["bci-competition-2b"],
}
RULES = [(rule, None) for rule in ("gcv", "cv", "icomp", "evidence", "corner", "balancing")]
RULES += [("l-hypersurface", "ols"), ("balancing", "ols")]


def measure(group, subject, trials):
    timeline = Timeline.of(trials, Preprocessing())
    rows, labels = timeline.labelled, timeline.labels
    data = (paper_channels(trials) if group == "spellers" else trials).data
    whole = TrainingSet.of(data[rows], labels[rows])
    schemes = {str(size): learning_splits(timeline, size) for size in (120, 360)}
    if group != "64 channels":  # there, the rules that follow whole paths take up to 20 s a fit
        schemes["all"] = make_folds(timeline, Evaluation())
    records = []
    for size, splits in schemes.items():
        for split in splits:
            training = whole.subset(rows.searchsorted(split.train))
            for model in (kind(*rule) for kind in (GSDA, SDA) for rule in RULES):
                scores = model.fit_on(training).scorer_(data[split.test])
                records.append(
                    {
                        "model": f"{type(model).__name__} {model.selection} {model.stop or ''}".strip(),
                        "column": f"{group}, {size}",
                        "subject": subject,
                        "auc": roc_auc_score(labels[split.test], scores),
                        **model.summary(),
                    }
                )
    return records


def main():
    data_dir = arguments(__doc__).parse_args().data_dir
    warnings.simplefilter("ignore", ConvergenceWarning)  # counted below
    jobs = [
        delayed(measure)(group, f"{dataset} {number}", trials)
        for group, datasets in GROUPS.items()
        for dataset in datasets
        for number, trials in enumerate(real_trials(data_dir, dataset))
    ]
    with threadpool_limits(1):
        fits = pd.DataFrame([row for rows in Parallel(-1, prefer="threads")(jobs) for row in rows])

    by_subject = fits.groupby(["model", "column", "subject"], sort=False)["auc"].mean()
    table = by_subject.groupby(["model", "column"], sort=False).mean().unstack(sort=False)
    table["mean over subjects"] = by_subject.groupby("model").mean()
    table = table.map("{:.3f}".format)
    akimpech = fits[fits["column"] == "Akimpech, all"]
    table["features of 140"] = akimpech.groupby("model")["features"].mean().round().astype(int)
    table["left to GCV"] = (1 - fits.groupby("model")["converged"].mean()).map("{:.0%}".format)
    print_table(["model", *table.columns], table.itertuples())
    print(f"{len(fits)} fits; the smallest model kept {fits['features'].min()} feature(s).")


if __name__ == "__main__":
    main()
