"""How large an input may be. Each limit is far above what labs record, and is checked before the work."""

from p300sda.errors import InputError

CHANNELS = 2048
SIGNAL_VALUES = 2_000_000_000  # channels x samples in one file: 256 channels at 2 kHz for an hour
FEATURES = 32_768  # channels x samples in one epoch
TRIAL_VALUES = 1_000_000_000  # flashes x features in one subject
AUTOSDA_AXIS = 2048  # channels, or samples in an epoch: AutoSDA's time grows with the cube of each
TOEPLITZ_FEATURES = 8192  # Toeplitz LDA alone holds matrices of features x features, however few the trials
MARKERS = 1_000_000
HEADER_BYTES = 16_000_000
STATE_BYTES = 65_536  # in one sample of a BCI2000 file
YAML_BYTES = 4_000_000
YAML_DEPTH = 20
YAML_VALUES = 200_000


def require(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise InputError(f"{amount:,} {what} is over the limit of {limit:,}.")


def require_signal(channels: int, samples: int) -> None:
    require(channels, CHANNELS, "channels")
    require(channels * samples, SIGNAL_VALUES, "values (channels x samples)")


def require_autosda(channels: int, times: int) -> None:
    require(channels, AUTOSDA_AXIS, "channels for AutoSDA")
    require(times, AUTOSDA_AXIS, "samples in an epoch for AutoSDA (resample the epochs)")
