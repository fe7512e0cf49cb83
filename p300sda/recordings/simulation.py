"""Simulated speller recordings, by default in the geometry of Peterson et al., saved as BCI2000 files."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import pandas as pd

from p300sda.arrays import Booleans, Floats, Integers
from p300sda.errors import InputError
from p300sda.recordings.manifest.listing import MANIFEST_NAME
from p300sda.settings.wording import nearest_hint

Pattern = Literal["rows-columns", "checkerboard", "single"]

MATRIX = ("ABCDEF", "GHIJKL", "MNOPQR", "STUVWX", "YZ1234", "56789_")
TEXT = "THE_QUICK_BROWN_FOX_JUMPS_OVER_A_LAZY_DOG_"
ITEMS, IDLE = "".join(MATRIX), "~"
# Seen from above, with the nose at (0, 1).
_PLACES = {
    "Fz": (0, 0.5), "C3": (-0.5, 0), "Cz": (0, 0), "C4": (0.5, 0), "P3": (-0.4, -0.5),
    "Pz": (0, -0.5), "P4": (0.4, -0.5), "PO7": (-0.6, -0.8), "PO8": (0.6, -0.8), "Oz": (0, -1),
}  # fmt: skip
_FLASH_S, _INTERVAL_S, _RAPID_INTERVAL_S, _PAUSE_S = 0.0625, 0.1875, 0.125, 4.0
_LETTERS_IN_RUN = 6
_GAIN_UV = 0.02
_MANIFEST = """\
# Simulated recordings: no person was recorded. The files state their rate, channels, flashes and matrix.
datasets:
  simulated:
    simulated: true
    files: "{subject}_run{run}.dat"
"""
_PATTERNS = get_args(Pattern)


@dataclass(frozen=True)
class SimulatedRun:
    """One simulated recording, in memory.

    Attributes
    ----------
    signal : ndarray of shape (channels, samples)
        In microvolts.
    rate_hz : float
        The sampling rate.
    channels : list of str
        Their names.
    onsets : ndarray of shape (flashes,)
        In samples.
    codes : ndarray of shape (flashes,)
        From 1. Of rows and columns, the rows have 1 to 6.
    labels : ndarray of shape (flashes,)
        1 for a target, 0 for a non-target.
    text : str
        What was spelled.
    lit : ndarray of bool, of shape (flashes, 36)
        Which items each flash lit: A to Z, 1 to 9 and "_".

    Examples
    --------
    >>> from p300sda.recordings import simulate_run
    >>> simulate_run("HI", sequences=2)
    SimulatedRun('HI', 10 channels, 48 flashes)
    """

    signal: Floats
    rate_hz: float
    channels: list[str]
    onsets: Integers
    codes: Integers
    labels: Integers
    text: str
    lit: Booleans | None = None

    def __repr__(self) -> str:
        return f"SimulatedRun({self.text!r}, {len(self.channels)} channels, {len(self.onsets)} flashes)"


def simulate_dataset(
    folder: Path | str,
    subjects: int = 6,
    letters: int = 21,
    channels: int = 10,
    seed: int = 0,
    sequences: int = 15,
    pattern: Pattern = "rows-columns",
    idle: int | None = None,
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
        How often each row and column, group or item flashes for a letter.
    pattern : {"rows-columns", "checkerboard", "single"}
        What a flash lights: a row or column of a 6 x 6 matrix; four items that are no neighbours, drawn anew
        for each sequence; or one item of a rapid series.
    idle : int, optional
        The user attends to nothing in one of every so many selections.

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
    _require_pattern(pattern)
    folder = Path(folder)
    manifest = folder / MANIFEST_NAME
    ours = {_manifest(*each) for each in product(_PATTERNS, (False, True))}
    if manifest.exists() and manifest.read_bytes() not in ours:
        raise InputError(f"{manifest} is not the simulator's, and is left as it is. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    if manifest.exists():  # or an earlier, larger simulation would become part of this one
        for ending in (".dat", "_events.tsv"):
            for path in folder.glob(f"sim[0-9]*_run[0-9]*{ending}"):
                path.unlink()
    manifest.write_bytes(_manifest(pattern, bool(idle)))
    text = "".join(IDLE if idle and (k + 1) % idle == 0 else TEXT[k % len(TEXT)] for k in range(letters))
    for subject in range(1, subjects + 1):
        for run, start in enumerate(range(0, letters, _LETTERS_IN_RUN), 1):
            word, name = text[start : start + _LETTERS_IN_RUN], f"sim{subject:02d}_run{run}"
            simulated = simulate_run(word, channels, sequences, (seed, subject), run, pattern=pattern)
            write_bci2000(folder / f"{name}.dat", simulated)
            if pattern == "checkerboard" or idle:
                write_events(folder / f"{name}_events.tsv", simulated)
    return manifest


def _require_pattern(pattern: str) -> None:
    if pattern not in _PATTERNS:
        raise InputError(f'there is no flash pattern "{pattern}". {nearest_hint(pattern, _PATTERNS)}')


def _manifest(pattern: str, has_idle: bool) -> bytes:
    keys = ""
    if pattern == "checkerboard" or has_idle:  # which a BCI2000 file cannot state
        flashes = "lit: items" if pattern == "checkerboard" else "codes: code"
        keys += f'    events: {{file: "{{recording}}_events.tsv", {flashes}, attended: goal}}\n'
    if pattern == "single":
        keys += f"    speller: {{items: [{', '.join(ITEMS)}]}}\n"
    return (_MANIFEST + keys).encode()


def simulate_run(
    text: str,
    channels: int = 10,
    sequences: int = 15,
    subject: tuple[int, ...] = (0,),
    run: int = 1,
    rate_hz: float = 256.0,
    pattern: Pattern = "rows-columns",
) -> SimulatedRun:
    """Simulate one recording: overlapping responses, correlated 1/f noise, alpha and blinks.

    Parameters
    ----------
    text : str
        Of A to Z, 1 to 9 and "_". At a "~" the user is idle.
    channels : int
        The first ten are named as the paper's.
    sequences : int
        For each letter.
    subject : tuple of int
        Seeds what one person's runs share: the responses and the noise's strength.
    run : int
        Seeds the rest.
    rate_hz : float
        The sampling rate.
    pattern : {"rows-columns", "checkerboard", "single"}
        As for `simulate_dataset`.

    Returns
    -------
    SimulatedRun
        The signal and its flashes.

    Examples
    --------
    >>> from p300sda.recordings import simulate_run
    >>> int(simulate_run("HI", sequences=2).labels.sum())
    8
    """
    _require_pattern(pattern)
    if not text or not set(text) <= {*ITEMS, IDLE}:
        raise InputError(f'the text "{text}" must be made of {ITEMS}{IDLE}.')
    traits, chance = np.random.default_rng([*subject, 0]), np.random.default_rng([*subject, run + 1])
    names = [*_PLACES, *(f"E{number}" for number in range(len(_PLACES) + 1, channels + 1))][:channels]
    further = np.random.default_rng(0).uniform(-0.9, 0.9, (channels, 2))
    places = np.array([*_PLACES.values(), *further])[:channels]

    def spread(x: float, y: float, width: float) -> Floats:
        return np.exp(-((places - [x, y] - traits.normal(0, 0.1, 2)) ** 2).sum(axis=1) / (2 * width**2))

    onsets_s, codes, lit, labels = _schedule(text, sequences, pattern, chance)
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
    return SimulatedRun(signal, rate_hz, names, onsets, codes, labels, text, lit)


def _schedule(
    text: str, sequences: int, pattern: Pattern, chance: np.random.Generator
) -> tuple[Floats, Integers, Booleans, Integers]:
    """Each flash's onset, code, items and label."""
    groups = np.array([_groups(pattern, chance) for _ in range(len(text) * sequences)])
    orders = chance.permuted(np.tile(np.arange(groups.shape[1]), (len(groups), 1)), axis=1)
    lit = np.take_along_axis(groups, orders[..., None], axis=1).reshape(len(text), -1, len(ITEMS))
    attended = np.array([[item == letter for item in ITEMS] for letter in text])
    labels = (lit & attended[:, None]).any(axis=2).astype(np.int64)
    interval_s = _RAPID_INTERVAL_S if pattern == "single" else _INTERVAL_S
    starts_s = _PAUSE_S + np.arange(len(text))[:, None] * (lit.shape[1] * interval_s + _PAUSE_S)
    onsets_s = starts_s + np.arange(lit.shape[1]) * interval_s
    return onsets_s.ravel(), orders.ravel() + 1, lit.reshape(-1, len(ITEMS)), labels.ravel()


def _groups(pattern: Pattern, chance: np.random.Generator) -> Booleans:
    """(codes, items): what one sequence lights."""
    rows, columns = np.divmod(np.arange(len(ITEMS)), 6)
    if pattern == "single":
        return np.eye(len(ITEMS), dtype=bool)
    if pattern == "rows-columns":
        return np.r_[rows == np.arange(6)[:, None], columns == np.arange(6)[:, None]]
    # Each colour of the board has a ring of nine groups. An item is in two of them, one or two steps apart.
    groups, first = np.zeros((18, len(ITEMS)), bool), np.arange(18) % 9
    for colour in (0, 1):
        items = chance.permutation(np.flatnonzero((rows + columns) % 2 == colour))
        groups[9 * colour + first, items] = True
        groups[9 * colour + (first + np.repeat([1, 2], 9)) % 9, items] = True
    return groups


def write_events(path: Path, run: SimulatedRun) -> None:
    assert run.lit is not None
    items = [" ".join(np.array(list(ITEMS))[lit]) for lit in run.lit]
    goals = np.repeat([letter.replace(IDLE, "idle") for letter in run.text], len(items) // len(run.text))
    columns = {"onset": run.onsets / run.rate_hz, "code": run.codes, "items": items, "goal": goals}
    pd.DataFrame(columns).to_csv(path, sep="\t", index=False)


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
        "Application matrix TargetDefinitions= 36 { Display Enter } " + " ".join(f"{c} {c}" for c in ITEMS),
        f"Application string TextToSpell= {run.text}",
    ]
    header = "\r\n".join(lines) + "\r\n\r\n"
    path.write_bytes(header.replace("########", f"{len(header):8d}").encode() + frames.tobytes())
