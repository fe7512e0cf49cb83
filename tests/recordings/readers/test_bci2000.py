import time
import tracemalloc

import numpy as np
import pytest

from p300sda.errors import InputError
from p300sda.recordings import Recording, load_manifest, load_trials
from p300sda.recordings.manifest.schema import Reading
from p300sda.recordings.readers import read_recording
from p300sda.recordings.readers.bci2000.menus import with_speller
from p300sda.recordings.readers.bci2000.parameters import Parameters
from p300sda.recordings.readers.bci2000.states import with_pauses
from p300sda.recordings.simulation import simulate_run, write_bci2000
from tests.recordings.lab import subjects_of

RAW = np.array([[10, -20], [300, 4000], [-5, 6]])
CODES, TYPES, CLOCK = [0, 200, 7], [0, 1, 0], [65535, 1, 43690]
PARAMETERS = """\
Source:Signal%20Properties int SamplingRate= 1.2kHz 256 1 % // sample rate
Source list ChannelNames= 2 Left%20ear 100%% // names
Source floatlist SourceChOffset= { a b } 10 -2 0 % % // offsets
Source floatlist SourceChGain= 2 0.1muV 0.002mV 0.003 % % // gains
Application intlist NumMatrixColumns= 1 3 6 1 %
Application int NumMatrixRows= 2 6 1 %
Application matrix TargetDefinitions= 6 { Display Enter Display%20Size } \
A A 1 B B 1 %25 %25 1 Space %20 1 BS <BS> 1 % % 1 // x
"""


def dat(first_line, sample_type, parameters=PARAMETERS):
    """Written bit by bit, with no state on a byte boundary."""
    states = "Running 1 1 0 0\nSourceTime 16 0 0 1\nStimulusCode 8 0 2 1\nStimulusType 1 0 3 1\n"
    header = f"{first_line}\n[ State Vector Definition ]\n{states}[ Parameter Definition ]\n{parameters}\n"
    header = header.replace("\n", "\r\n")
    body = b"".join(
        row.astype(sample_type).tobytes() + (1 | clock << 1 | code << 17 | kind << 25).to_bytes(4, "little")
        for row, clock, code, kind in zip(RAW, CLOCK, CODES, TYPES, strict=True)
    )
    return header.replace("####", f"{len(header):4}").encode() + body


@pytest.mark.parametrize(
    ("first_line", "sample_type"),
    [
        ("HeaderLen= #### SourceCh= 2 StatevectorLen= 4", "<i2"),
        ("BCI2000V= 1.1 HeaderLen= #### SourceCh= 2 StatevectorLen= 4 DataFormat= int16", "<i2"),
        ("BCI2000V= 1.1 HeaderLen= #### SourceCh= 2 StatevectorLen= 4 DataFormat= int32", "<i4"),
        ("BCI2000V= 1.1 HeaderLen= #### SourceCh= 2 StateVectorLength= 4 DataFormat= float32", "<f4"),
    ],
)
def test_values_states_names_and_matrix(tmp_path, first_line, sample_type):
    (tmp_path / "s.dat").write_bytes(dat(first_line, sample_type))
    recording = read_recording(tmp_path / "s.dat", Reading())
    np.testing.assert_allclose(recording.signal, [[0, 29, -1.5], [-36, 8004, 16]])
    assert (recording.rate_hz, recording.channels) == (1200, ("Left ear", "100%"))
    assert [recording.series[name]().tolist() for name in ("StimulusCode", "StimulusType", "SourceTime")] == [
        CODES,
        TYPES,
        CLOCK,
    ]
    assert recording.speller.items == ("A", "B", "%", " ", "BS", "")
    assert recording.speller.lit == {1: (0, 1, 2), 2: (3, 4, 5), 3: (0, 3), 4: (1, 4), 5: (2, 5)}


@pytest.mark.parametrize(
    ("first_line", "words"),
    [
        ("HeaderLen= 999999999999 SourceCh= 2 StatevectorLen= 4", "bytes of header is over the limit"),
        ("HeaderLen= #### SourceCh= 99999999 StatevectorLen= 4", "channels is over the limit"),
        ("HeaderLen= #### SourceCh= 2 StatevectorLen= 99999999", "state vector is over the limit"),
        ("HeaderLen= #### SourceCh= 2 StatevectorLen= 2", "outside the state vector"),
        ("HeaderLen= #### SourceCh= 2 StatevectorLen= 5", "truncated"),
        ("HeaderLen= #### SourceCh= 2 StatevectorLen= 4 DataFormat= int24", "DataFormat"),
        ("Time,Fz,Cz", "not a BCI2000 file"),
    ],
)
def test_a_bad_header_is_explained(tmp_path, first_line, words):
    (tmp_path / "s.dat").write_bytes(dat(first_line, "<i2"))
    with pytest.raises(InputError, match=words):
        read_recording(tmp_path / "s.dat", Reading())


def mutated(content, header_bytes, chance):
    words = content[:header_bytes].split(b" ")
    odd = [
        b"",
        b"0",
        b"-1",
        b"1e308",
        b"1e-300",
        b"nan",
        b"{",
        b"}",
        b"%",
        b"99999999999",
        b"\xff\xb2",
        b"//",
        b"\n",
        b"2",
        b"64",
        b"1000000Hz",
    ]
    kind, at = chance.integers(5), chance.integers(header_bytes)
    if kind == 0:
        return content[: chance.integers(len(content))]
    if kind == 1:
        return content[:at] + chance.bytes(3) + content[at + 3 :]
    if kind == 2:
        at = chance.integers(header_bytes, len(content))
        return (content[:at] + chance.bytes(600) + content[at + 600 :])[: len(content)]
    for _ in range(chance.integers(1, 3)):
        words[chance.integers(70)] = odd[chance.integers(len(odd))]
    header = b" ".join(words)  # with its new length, or the damage would never get past the first check
    return header.replace(b" %d " % header_bytes, b" %d " % len(header), 1) + content[header_bytes:]


def test_fuzzed_files_load_or_are_refused_by_the_readers_own_checks_in_bounded_time_and_memory(tmp_path):
    path = tmp_path / "s.dat"
    write_bci2000(path, simulate_run("A", channels=2, sequences=1, rate_hz=64.0))
    content, [subject] = path.read_bytes(), subjects_of(tmp_path, "s.dat", events={})
    load_trials(subject)
    chance, refused, started = np.random.default_rng(0), 0, time.process_time()
    tracemalloc.start()
    try:
        for _ in range(250):
            path.write_bytes(mutated(content, content.index(b"\r\n\r\n") + 4, chance))
            try:
                assert np.isfinite(load_trials(subject).data).all()
            except InputError as error:
                assert "of another format (" not in str(error)  # the net under the libraries' errors
                refused += 1
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert 60 < refused < 220
    assert peak_bytes < 20e6
    assert time.process_time() - started < 120  # only a hang would reach this


def test_the_akimpech_entry_on_simulated_files_in_its_layout(tmp_path):
    texts = {(1, 1): "CALOR", (1, 2): "CARINO", (1, 3): "SUSHI", (2, 1): "SUSHI", (3, 1): "A"}
    for number, ((session, run), text) in enumerate(texts.items()):
        path = tmp_path / f"P300db/ASS/ASS00{session}/ASSS00{session}R0{run}.dat"
        path.parent.mkdir(parents=True, exist_ok=True)
        write_bci2000(path, simulate_run(text, run=number))
        path.write_bytes(path.read_bytes().replace(b"ChannelNames=", b"NoSuchNames_="))
    [subject] = load_manifest(None, tmp_path).subjects("akimpech")
    trials = load_trials(subject)
    assert (subject.name, trials.data.shape, trials.flashes["label"].sum()) == ("ASS", (3780, 10, 32), 630)
    assert (trials.channels[7], trials.flashes["letter"].nunique()) == ("PO7", 21)
    subject.runs[1].path.unlink()
    with pytest.raises(InputError, match="subject ASS: no file for run 001/02"):
        load_trials(load_manifest(None, tmp_path).subjects("akimpech")[0])
    with pytest.raises(InputError, match=r"akimpech\.izt\.uam\.mx"):
        load_manifest(None, tmp_path / "P300db").subjects("akimpech")


def with_lines(folder, *lines):
    """Later lines replace the usual ones."""
    first_line = "HeaderLen= #### SourceCh= 2 StatevectorLen= 4"
    (folder / "s.dat").write_bytes(
        dat(first_line, "<i2", PARAMETERS + "".join(f"{line}\n" for line in lines))
    )
    return read_recording(folder / "s.dat", Reading())


@pytest.mark.parametrize(
    ("gain", "microvolts"),
    [
        ("3/2^4", 3 / 16),
        ("(1+1)*5nV", 0.01),
        ("-2%C2%B5V", -2),
        ("2%B5V", 2),
        ("4e5pV", 0.4),
        ("007", 7),
        ("1e-6V", 1),
    ],
)
def test_a_gain_may_be_arithmetic_with_any_prefix(tmp_path, gain, microvolts):
    recording = with_lines(tmp_path, f"Source list SourceChGain= 2 {gain} 5deg/s")
    np.testing.assert_allclose(recording.signal[0], (RAW[:, 0] - 10) * microvolts)
    assert recording.not_eeg == {"100%"}


@pytest.mark.parametrize("gain", ["1/0", "9^9^9^9", "()", "(1)(2)", "-(1)e", "e", "muV", "...", "(-1)^.5"])
def test_a_gain_that_is_no_number_is_refused(tmp_path, gain):
    with pytest.raises(InputError, match="SourceChGain has the value"):
        with_lines(tmp_path, f"Source list SourceChGain= 2 1 {gain}")


def test_the_text_counts_only_in_copy_mode(tmp_path):
    text = "App string TextToSpell= B%20A"
    assert with_lines(tmp_path, text, "App int InterpretMode= 2 0 0 2").targets == ("B", " ", "A")
    assert with_lines(tmp_path, text, "App int InterpretMode= 1 0 0 2").targets == ()


@pytest.mark.parametrize(("shown", "items"), [([2, 2, 1], ("\u00e9", "\u4e2d")), ([1, 2, 2], None)])
def test_the_speller_is_that_of_the_one_menu_in_which_something_flashed(shown, items):
    menus = "2 1 { matrix 4 1 a b c d } { matrix { x y } { Display Enter } e %C3%A9 z %E4%B8%AD }"
    words = {"TargetDefinitions": menus, "NumMatrixRows": "2 2 1", "NumMatrixColumns": "2 2 2"}
    parameters = Parameters({name: text.split() for name, text in words.items()}, set(words))
    series = {"SpellerMenu": lambda: np.array(shown), "StimulusCode": lambda: np.array([1, 3, 0])}
    recording = with_speller(Recording(RAW.T, series=series), parameters)
    assert (recording.speller and recording.speller.items, bool(recording.notes)) == (items, not items)


@pytest.mark.parametrize("pause_ms", [0, 400, 40_000, 65_000, 200_000])
def test_a_pause_is_a_break_and_a_stall_that_catches_up_is_none(pause_ms):
    due_ms = 60_000 + 62.5 * np.arange(400) + np.random.default_rng(0).uniform(0, 30, 400)
    due_ms[100:] = np.maximum(due_ms[100:], due_ms[100] + 1500)
    due_ms[300:] += pause_ms
    clock = np.repeat(due_ms.astype(int) % 65536, 16)
    recording = Recording(np.zeros((1, 6400)), series={"states.SourceTime": lambda: clock})
    assert with_pauses(recording, 256).breaks == ((4800,) if pause_ms else ())
