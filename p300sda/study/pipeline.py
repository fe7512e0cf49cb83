"""A pipeline file: the preprocessing, the methods and how they are evaluated."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from p300sda.classifiers.methods import METHODS
from p300sda.errors import InputError
from p300sda.recordings import Preprocessing
from p300sda.settings.validation import Settings, load_settings
from p300sda.settings.wording import nearest_hint

OTHER_SUBJECTS = "others"

# The wheel holds the pipelines inside the package; a checkout holds them beside it.
_PACKAGE = Path(__file__).parents[1]
BUILT_IN = _PACKAGE / "pipelines" if (_PACKAGE / "pipelines").is_dir() else _PACKAGE.parent / "pipelines"


class Artefacts(Settings):
    """Each limit is learnt from the training trials of a fit. Test trials are clipped, but never left out."""

    winsorise_percent: float | None = Field(default=None, gt=0, lt=50)
    reject_uv: float | None = Field(default=None, gt=0)
    reject_sd: float | None = Field(default=None, gt=0)


class Method(Settings):
    """A column of the table: one of `METHODS`, perhaps with other parameters or a prior."""

    name: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$", max_length=60)
    method: str
    parameters: dict[str, Any] = Field(default_factory=dict)
    prior: str | None = None  # OTHER_SUBJECTS, or the file of a saved prior

    @model_validator(mode="before")
    @classmethod
    def _fill_names(cls, given: Any) -> Any:
        given = {"name": given} if isinstance(given, str) else given
        if not isinstance(given, dict):
            return given
        return {"name": given.get("method"), "method": given.get("name")} | given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.method not in METHODS:
            raise ValueError(f'no method "{self.method}". {nearest_hint(self.method, METHODS)}')
        if self.prior is not None and METHODS[self.method][0] != "AutoSDA":
            raise ValueError(f'"{self.method}" takes no prior; "autosda" does')
        return self


class Evaluation(Settings):
    scheme: Literal["contiguous", "shuffled", "letters", "runs", "sessions", "subjects"] = "contiguous"
    folds: int = Field(default=10, ge=2, le=1000)
    seed: int = Field(default=0, ge=0, lt=2**32)
    learning_curve: tuple[Annotated[int, Field(ge=0)], ...] = Field(default=(), max_length=100)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.learning_curve and self.scheme == "subjects":
            raise ValueError('a learning curve trains within a subject, which scheme "subjects" does not')
        return self


class Spelling(Settings):
    decoder: Literal["overlap", "sum"] = "overlap"
    confidence: float = Field(default=0.95, gt=0, lt=1)
    flash_s: float | None = Field(default=None, gt=0)  # None: as in the recording
    pause_s: float | None = Field(default=None, ge=0)


class Reference(Settings):
    """Published figures to show beside ours."""

    source: str
    auc: dict[str, tuple[float, float]]  # method -> mean, standard deviation


class Pipeline(Settings):
    name: str = "custom"
    description: str = ""
    preprocessing: Preprocessing = Field(default_factory=lambda: Preprocessing.model_validate({}))
    artefacts: Artefacts = Field(default_factory=Artefacts)
    methods: tuple[Method, ...] = Field(
        default=(Method(name="autosda", method="autosda"),), min_length=1, max_length=200
    )
    evaluation: Evaluation = Field(default_factory=Evaluation)
    speller: Spelling | None = Field(default_factory=Spelling)
    reference: Reference | None = None

    @field_validator("methods", mode="before")
    @classmethod
    def _allow_one(cls, methods: Any) -> Any:
        return [methods] if isinstance(methods, str) else methods

    @field_validator("preprocessing", mode="before")
    @classmethod
    def _point_to_artefacts(cls, given: Any) -> Any:
        if isinstance(given, dict) and (misplaced := given.keys() & Artefacts.model_fields.keys()):
            raise ValueError(f'"{min(misplaced)}" belongs under "artefacts"')
        return given

    @model_validator(mode="after")
    def _check(self) -> Self:
        names = [method.name.casefold() for method in self.methods]
        if repeated := sorted({name for name in names if names.count(name) > 1}):
            raise ValueError(f'method "{repeated[0]}" is listed twice. Give each its own "name"')
        if self.evaluation.scheme == "subjects" and any(method.prior for method in self.methods):
            raise ValueError('scheme "subjects" trains on the other subjects already; remove "prior"')
        return self


def load_pipeline(source: str | Path | Pipeline = "default") -> Pipeline:
    """A built-in pipeline by name, or a YAML file."""
    if isinstance(source, Pipeline):
        return source
    built_in = {path.stem: path for path in sorted(BUILT_IN.glob("*.yaml"))}
    path = built_in.get(str(source), Path(source))
    if not path.is_file():
        raise InputError(f'no pipeline "{source}": give a YAML file, or one of {", ".join(built_in)}')
    pipeline = load_settings(path, Pipeline)
    methods = tuple(
        method
        if method.prior in (None, OTHER_SUBJECTS)
        else method.model_copy(update={"prior": str(path.parent / str(method.prior))})
        for method in pipeline.methods
    )
    name = pipeline.name if "name" in pipeline.model_fields_set else path.stem
    return pipeline.model_copy(update={"name": name, "methods": methods})
