"""One entry under a pipeline's `methods`."""

from __future__ import annotations

from typing import Any, Self

from pydantic import Field, ValidationInfo, field_serializer, model_validator

from p300sda.classifiers.methods import METHODS
from p300sda.recordings.manifest.schema import Channels
from p300sda.settings.validation import Settings
from p300sda.settings.wording import nearest_hint

OTHER_SUBJECTS = "others"
ADAPTIVE = "adaptive"  # the speller that needs no labels, and so no folds
BUILT_IN_METHODS = (*METHODS, ADAPTIVE)
_SCORING = ("decision_function", "predict_proba", "predict")


class Artefacts(Settings):
    """Each limit is learnt from the training trials of a fit. Test trials are clipped, but never left out."""

    winsorise_percent: float | None = Field(default=None, gt=0, lt=50)
    reject_uv: float | None = Field(default=None, gt=0)
    reject_sd: float | None = Field(default=None, gt=0)


class Method(Settings):
    """A column of the table: one of `METHODS` or a user's estimator, and what it gets to see.

    A plug-in's estimators arrive as the context of validation, so that a file can only name them.
    """

    name: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$", max_length=60)
    method: str
    estimator: Any = None
    parameters: dict[str, Any] = Field(default_factory=dict)
    prior: str | None = None  # OTHER_SUBJECTS, or the file of a saved prior
    channels: Channels = ()
    best_channels: int | None = Field(default=None, ge=1)
    preprocessing: dict[str, Any] = Field(default_factory=dict)  # laid over the pipeline's
    artefacts: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, given: Any, info: ValidationInfo) -> Any:
        given = _as_block(given)
        if not isinstance(given, dict):
            return given
        if hasattr(given.get("method"), "fit"):
            given = {key: value for key, value in given.items() if key != "method"} | {
                "estimator": given["method"]
            }
        name = given.get("name", given.get("method", type(given.get("estimator")).__name__))
        given = {"name": name, "method": name} | given
        if given.get("estimator") is None and str(given["method"]) not in BUILT_IN_METHODS:
            plugged = info.context or {}
            if str(given["method"]) not in plugged:
                hint = nearest_hint(str(given["method"]), [*BUILT_IN_METHODS, *plugged]).removesuffix(".")
                raise ValueError(f'no method "{given["method"]}" (your own needs --plugin). {hint}')
            given["estimator"] = plugged[given["method"]]
        return given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (estimator := self.estimator) is not None:
            if isinstance(estimator, type):
                raise ValueError(f'"{self.name}" is a class. Give an estimator: {estimator.__name__}()')
            if not (hasattr(estimator, "fit") and any(hasattr(estimator, name) for name in _SCORING)):
                raise ValueError(f'"{self.name}" is no estimator: it needs fit, and one of {_SCORING}')
            if self.method in BUILT_IN_METHODS:
                raise ValueError(f'"{self.method}" is a built-in method. Give your estimator another name')
        if self.prior is not None and self.method not in ("autosda", ADAPTIVE):
            raise ValueError(f'"{self.method}" takes no prior; "autosda" and "{ADAPTIVE}" do')
        if self.method == ADAPTIVE and (self.parameters or self.best_channels or self.artefacts):
            raise ValueError(f'"{ADAPTIVE}" takes no parameters, best_channels or artefacts')
        if self.prior is not None and self.best_channels:
            raise ValueError('a prior has its own channels, so it cannot go with "best_channels"')
        return self

    @field_serializer("estimator", when_used="json-unless-none")
    def _described(self, estimator: Any) -> str:
        """Results name an estimator's steps, and never hold the estimator."""
        steps = getattr(estimator, "steps", [("", estimator)])
        return " + ".join(type(step).__name__ for _, step in steps)

    @field_serializer("parameters", when_used="json")
    def _plain(self, parameters: dict[str, Any]) -> dict[str, Any]:
        plain = (bool, int, float, str, type(None))
        return {
            key: each if isinstance(each, plain) else type(each).__name__ for key, each in parameters.items()
        }


def _as_block(given: Any) -> Any:
    match given:
        case str():
            return {"name": given}
        case (str() as name, estimator) if hasattr(estimator, "fit"):
            return {"name": name, "estimator": estimator}
    return {"estimator": given} if hasattr(given, "fit") else given
