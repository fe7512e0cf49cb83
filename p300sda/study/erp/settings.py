"""The `erp` block of a pipeline."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from p300sda.settings.validation import Names, Positive, Settings


def _one_or_more(value: Any) -> Any:
    return [value] if isinstance(value, str | int) else value


class Window(Settings):
    """A span of the epoch in which target minus non-target is measured.

    Parameters
    ----------
    start_s, end_s : float
        Seconds after the flash. Each goes to the nearest sample, and both are included.
    channels : list, optional
        Each entry is a channel, or a list of channels to average. By default, those of Fz, Cz and Pz that a
        subject has, or else every channel.
    polarity : {"positive", "negative"}
        Which way the peak points, and which area counts.
    fraction : float
        The share of that area which lies before the area latency.

    Examples
    --------
    >>> from p300sda.study.erp.settings import Window
    >>> Window(start_s=0.15, end_s=0.25, channels=["Oz", ["PO7", "PO8"]], polarity="negative").channels
    (('Oz',), ('PO7', 'PO8'))
    """

    start_s: float
    end_s: float
    channels: Annotated[tuple[Annotated[Names, Field(min_length=1)], ...], BeforeValidator(_one_or_more)] = ()
    polarity: Literal["positive", "negative"] = "positive"
    fraction: float = Field(default=0.5, gt=0, lt=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not -60 <= self.start_s < self.end_s <= 60:
            raise ValueError("start_s must be below end_s, and both are in seconds, such as 0.25 and 0.5")
        return self


class Erp(Settings):
    """Which ERP measures a run takes.

    Parameters
    ----------
    windows : dict of str to Window
        By name. The default is "P300", from 0.25 to 0.5 s.
    reject_uv : float, optional
        Leave out of the averages each epoch in which a channel spans more than this, peak to peak.
        Classifiers are not affected.
    reject_sd : float, optional
        The same, for a span this many robust standard deviations above the channel's median one.

    Examples
    --------
    >>> from p300sda.study.erp.settings import Erp
    >>> list(Erp().windows)
    ['P300']
    """

    windows: dict[Annotated[str, Field(min_length=1, max_length=60)], Window] = Field(
        default_factory=lambda: {"P300": Window(start_s=0.25, end_s=0.5)}, max_length=100
    )
    reject_uv: Positive | None = None
    reject_sd: Positive | None = None
