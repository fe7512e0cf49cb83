"""What a lab would write without p300sda: MNE, shrinkage LDA in 10 folds, and joblib on every core.

python benchmarks/peer_script.py FOLDER_OF_FIF_FILES
"""

import sys
from pathlib import Path

import mne
import numpy as np
from joblib import Parallel, delayed
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import StratifiedKFold, cross_val_score


def subject_auc(path, jobs=None):
    mne.set_log_level("ERROR")
    raw = mne.io.read_raw_fif(path, preload=True).filter(0.1, 12, method="iir")
    events = mne.find_events(raw)
    last_s = 1 - 1 / raw.info["sfreq"]
    epochs = mne.Epochs(raw, events, tmin=0, tmax=last_s, baseline=None, decim=8, picks="eeg", preload=True)
    X, y = epochs.get_data().reshape(len(epochs), -1), epochs.events[:, 2] == 2
    lda = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    return cross_val_score(lda, X, y, cv=folds, scoring="roc_auc", n_jobs=jobs).mean()


if __name__ == "__main__":
    paths = sorted(Path(sys.argv[1]).glob("*_raw.fif"))
    if len(paths) == 1:  # the folds then share the cores
        aucs = [subject_auc(paths[0], -1)]
    else:
        aucs = Parallel(n_jobs=-1)(delayed(subject_auc)(path) for path in paths)
    print(f"{np.mean(aucs):.3f}")
