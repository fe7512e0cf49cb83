"""How large an input may be. Each limit is far above what labs record, and is checked before the work."""

from p300sda.errors import InputError

CHANNELS = 2048
SIGNAL_VALUES = 2_000_000_000  # channels x samples in one file: 256 channels at 2 kHz for an hour
FEATURES = 32_768  # channels x samples in one epoch
TRIAL_VALUES = 1_000_000_000  # flashes x features in one subject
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
