"""Simulated row/column speller recordings in the geometry of Peterson et al., saved as BCI2000 files."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from p300sda.arrays import Floats, Integers
from p300sda.errors import InputError
from p300sda.recordings.manifest.listing import MANIFEST_NAME

MATRIX = ("ABCDEF", "GHIJKL", "MNOPQR", "STUVWX", "YZ1234", "56789_")
TEXT = "THE_QUICK_BROWN_FOX_JUMPS_OVER_A_LAZY_DOG_"
# Seen from above, with the nose at (0, 1).
_PLACES = {
    "Fz": (0, 0.5), "C3": (-0.5, 0), "Cz": (0, 0), "C4": (0.5, 0), "P3": (-0.4, -0.5),
    "Pz": (0, -0.5), "P4": (0.4, -0.5), "PO7": (-0.6, -0.8), "PO8": (0.6, -0.8), "Oz": (0, -1),
}  # fmt: skip
_FLASH_S, _INTERVAL_S, _PAUSE_S = 0.0625, 0.1875, 4.0
_LETTERS_IN_RUN = 6
_GAIN_UV = 0.02
_MANIFEST = """\
# Simulated recordings: no person was recorded. The files state their rate, channels, flashes and matrix.
datasets:
  simulated:
    simulated: true
    files: "{subject}_run{run}.dat"
"""


@dataclass(frozen=True)
class SimulatedRun:
    signal: Floats  # (channels, samples), in microvolts
    rate_hz: float
    channels: list[str]
    onsets: Integers  # in samples
    codes: Integers  # 1-6 rows, 7-12 columns
    labels: Integers
    text: str


def simulate_dataset(
    folder: Path | str,
    subjects: int = 6,
    letters: int = 21,
    channels: int = 10,
    seed: int = 0,
    sequences: int = 15,
) -> Path:
    """Write simulated speller recordings as BCI2000 files, with their manifest.

    The defaults give each subject the paper's 3780 flashes.

    Parameters
    ----------
    folder : path
        Where to write. An earlier simulation there is replaced.
    subjects : int
        How many. Each has a response and noise of their own.
    letters : int
        For each subject, six to a file.
    channels : int
        The first ten are named as the paper's.
    seed : int
        The same seed gives the same files.
    sequences : int
        How often each row and column flashes for a letter.

    Returns
    -------
    pathlib.Path
        The manifest.

    Examples
    --------
    >>> from p300sda.recordings import simulate_dataset
    >>> simulate_dataset("small", subjects=1, letters=2).name
    'data_manifest.yaml'
    """
    folder = Path(folder)
    manifest = folder / MANIFEST_NAME
    if manifest.exists() and manifest.read_bytes() != _MANIFEST.encode():
        raise InputError(f"{manifest} is not the simulator's, and is left as it is. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    if manifest.exists():  # or an earlier, larger simulation would become part of this one
        for path in folder.glob("sim[0-9]*_run[0-9]*.dat"):
            path.unlink()
    manifest.write_bytes(_MANIFEST.encode())
    text = (TEXT * (letters // len(TEXT) + 1))[:letters]
    for subject in range(1, subjects + 1):
        for run, start in enumerate(range(0, letters, _LETTERS_IN_RUN), 1):
            word = text[start : start + _LETTERS_IN_RUN]
            simulated = simulate_run(word, channels, sequences, (seed, subject), run)
            write_bci2000(folder / f"sim{subject:02d}_run{run}.dat", simulated)
    return manifest


def simulate_run(
    text: str,
    channels: int = 10,
    sequences: int = 15,
    subject: tuple[int, ...] = (0,),
    run: int = 1,
    rate_hz: float = 256.0,
) -> SimulatedRun:
    """Overlapping responses, correlated 1/f noise, alpha and blinks. `subject` seeds what runs share."""
    traits, chance = np.random.default_rng([*subject, 0]), np.random.default_rng([*subject, run + 1])
    names = [*_PLACES, *(f"E{number}" for number in range(len(_PLACES) + 1, channels + 1))][:channels]
    further = np.random.default_rng(0).uniform(-0.9, 0.9, (channels, 2))
    places = np.array([*_PLACES.values(), *further])[:channels]

    def spread(x: float, y: float, width: float) -> Floats:
        return np.exp(-((places - [x, y] - traits.normal(0, 0.1, 2)) ** 2).sum(axis=1) / (2 * width**2))

    onsets_s, codes, labels = _schedule(text, sequences, chance)
    onsets = np.rint(onsets_s * rate_hz).astype(np.int64)
    n_samples = onsets[-1] + round(_PAUSE_S * rate_hz)
    n_fft = -(-n_samples // 4096) * 4096
    hz = np.fft.rfftfreq(n_fft, 1 / rate_hz)

    def bumps(times_s: Floats, heights_uv: Floats, width_s: float) -> Floats:
        """The spectrum of Gaussian bumps."""
        train = np.bincount(np.rint(times_s * rate_hz).astype(int), heights_uv, n_fft)[:n_fft]
        area = np.sqrt(2 * np.pi) * width_s * rate_hz
        return np.fft.rfft(train) * area * np.exp(-2 * (np.pi * hz * width_s) ** 2)

    def noise(rows: int, shape: Floats) -> Floats:
        """Spectra of Gaussian noise with unit variance."""
        white = chance.standard_normal((rows, len(hz), 2)).view(complex)[..., 0]
        return white * (shape * n_fft / (2 * np.linalg.norm(shape)))

    targets_s = onsets[labels == 1] / rate_hz
    attention = chance.gamma(6, 1 / 6, len(targets_s)) * traits.uniform(0.7, 1.4)
    duration_s = n_samples / rate_hz
    blinks_s = chance.uniform(0, duration_s, chance.poisson(traits.uniform(0.05, 0.2) * duration_s))
    p300_s = targets_s + traits.uniform(0.3, 0.42) + chance.normal(0, 0.025, len(targets_s))
    sources = [
        (spread(0, -0.3, 0.6), bumps(p300_s, 5.0 * attention, traits.uniform(0.05, 0.08))),
        (spread(0, -0.9, 0.55), bumps(targets_s + traits.uniform(0.18, 0.23), -3.5 * attention, 0.025)),
        (spread(0, -1, 0.5), bumps(onsets / rate_hz + 0.11, np.full(len(onsets), 2.0), 0.02)),  # every flash
        (spread(0, 1.1, 0.5), bumps(blinks_s, chance.uniform(60, 140, len(blinks_s)), 0.07)),
        (
            spread(0, -0.9, 0.5),
            traits.uniform(2, 6) * noise(1, np.exp(-((hz - traits.uniform(9, 11)) ** 2)))[0],
        ),
    ]
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    correlations = 0.97 * np.exp(-distances / 1.5) + 0.03 * np.eye(channels)
    mixing = traits.uniform(8, 11) * np.linalg.cholesky(correlations)
    background = np.fft.irfft(noise(channels, 1 / np.sqrt(np.maximum(hz, 0.3))), n_fft)[:, :n_samples]
    patterns, spectra = (np.array(part) for part in zip(*sources, strict=True))
    signal = mixing @ background + patterns.T @ np.fft.irfft(spectra, n_fft)[:, :n_samples]
    return SimulatedRun(signal, rate_hz, names, onsets, codes, labels, text)


def _schedule(text: str, sequences: int, chance: np.random.Generator) -> tuple[Floats, Integers, Integers]:
    orders = chance.permuted(np.tile(np.arange(1, 13), (len(text), sequences, 1)), axis=2)
    codes = orders.reshape(len(text), -1)
    rows, columns = np.divmod([["".join(MATRIX).index(letter)] for letter in text], 6)
    labels = (codes == rows + 1) | (codes == columns + 7)
    starts_s = _PAUSE_S + np.arange(len(text))[:, None] * (codes.shape[1] * _INTERVAL_S + _PAUSE_S)
    onsets_s = starts_s + np.arange(codes.shape[1]) * _INTERVAL_S
    return onsets_s.ravel(), codes.ravel(), labels.ravel().astype(np.int64)


def write_bci2000(path: Path, run: SimulatedRun) -> None:
    n_channels, n_samples = run.signal.shape
    frames = np.zeros(n_samples, [("signal", "<i2", (n_channels,)), ("code", "u1"), ("type", "u1")])
    frames["signal"] = np.clip(np.rint(run.signal.T / _GAIN_UV), -32768, 32767)
    lit = run.onsets[:, None] + np.arange(round(_FLASH_S * run.rate_hz))
    frames["code"][lit], frames["type"][lit] = run.codes[:, None], run.labels[:, None]
    lines = [
        f"BCI2000V= 1.1 HeaderLen= ######## SourceCh= {n_channels} StatevectorLen= 2 DataFormat= int16",
        "[ State Vector Definition ]",
        "StimulusCode 8 0 0 0",
        "StimulusType 1 0 1 0",
        "[ Parameter Definition ]",
        f"Source float SamplingRate= {run.rate_hz:g}Hz",
        f"Source list ChannelNames= {n_channels} {' '.join(run.channels)}",
        f"Source floatlist SourceChOffset= {n_channels}{' 0' * n_channels}",
        f"Source floatlist SourceChGain= {n_channels}{f' {_GAIN_UV}muV' * n_channels}",
        "Application intlist NumMatrixRows= 1 6",
        "Application intlist NumMatrixColumns= 1 6",
        "Application matrix TargetDefinitions= 36 { Display Enter } "
        + " ".join(f"{c} {c}" for c in "".join(MATRIX)),
        f"Application string TextToSpell= {run.text}",
    ]
    header = "\r\n".join(lines) + "\r\n\r\n"
    path.write_bytes(header.replace("########", f"{len(header):8d}").encode() + frames.tobytes())
