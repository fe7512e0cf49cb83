"""What the benchmarks of whole processes share: simulated studies on disk, and a meter."""

import os
import resource
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

MANIFEST = """datasets:
  simulated:
    simulated: true
    files: "{subject}_raw.fif"
    events: {source: STI 014, target: [2], nontarget: [1], codes: code}
    speller: {matrix: [ABCDEF, GHIJKL, MNOPQR, STUVWX, YZ1234, 56789_]}
"""
FLASHES_IN_LETTER = 180


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float  # of the largest process
    printed: str

    @property
    def cells(self):
        # A child's peak starts at its parent's size, and so says nothing about a smaller child.
        bound = "< " if self.peak_mb <= _megabytes(resource.getrusage(resource.RUSAGE_SELF)) else ""
        return [f"{self.wall_s:.2f}", f"{self.cpu_s:.2f}", f"{bound}{self.peak_mb:.0f}"]


COST_COLUMNS = ["wall (s)", "CPU (s)", "peak (MB)"]


def measure(*arguments, **environment):
    """Run Python with these arguments."""
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | {name: str(value) for name, value in environment.items()},
    )
    printed = process.stdout.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed:\n{printed}")
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, _megabytes(usage), printed)


def _megabytes(usage):
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def p300sda(*arguments, **environment):
    return measure("-m", "p300sda", *arguments, **environment)


def simulated_study(scratch, subjects, flashes=3780, channels=10):
    """FIF files with their manifest. Another process writes them, as children inherit our peak memory."""
    folder = Path(scratch, f"{subjects}x{flashes}x{channels}")
    if not (folder / "data_manifest.yaml").exists():
        measure(__file__, folder, subjects, flashes, channels)
    return folder


def _write_study(folder, subjects, flashes, channels):
    import mne
    import numpy as np

    from p300sda.recordings.simulation import simulate_run

    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"s{number:03d}_raw.fif" for number in range(subjects)]
    letters = -(-flashes // FLASHES_IN_LETTER)
    for number, path in enumerate(paths):
        run = simulate_run(("SPARSE" * letters)[:letters], channels, subject=(0, number))
        triggers = np.zeros((2, run.signal.shape[1]))
        for sample in range(8):
            triggers[:, run.onsets[:flashes] + sample] = run.labels[:flashes] + 1, run.codes[:flashes]
        names, kinds = [*run.channels, "STI 014", "code"], ["eeg"] * channels + ["stim"] * 2
        info = mne.create_info(names, run.rate_hz, kinds)
        raw = mne.io.RawArray(np.vstack([run.signal * 1e-6, triggers]), info, verbose="error")
        raw.save(path, overwrite=True, verbose="error")
    (folder / "data_manifest.yaml").write_text(MANIFEST)


if __name__ == "__main__":
    _write_study(Path(sys.argv[1]), *map(int, sys.argv[2:]))
