"""A pipeline file: the preprocessing, the methods and how they are evaluated."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from p300sda.errors import InputError
from p300sda.recordings import Preprocessing
from p300sda.settings.parsing import read_yaml
from p300sda.settings.validation import Settings, validate_settings
from p300sda.settings.wording import listed
from p300sda.speller.settings import Spelling
from p300sda.speller.vocabulary import is_language_code
from p300sda.study.erp.settings import Erp
from p300sda.study.method import ADAPTIVE, BUILT_IN_METHODS, OTHER_SUBJECTS, Artefacts, Method

# The wheel holds the pipelines inside the package; a checkout holds them beside it.
_PACKAGE = Path(__file__).parents[1]
BUILT_IN = _PACKAGE / "pipelines" if (_PACKAGE / "pipelines").is_dir() else _PACKAGE.parent / "pipelines"

Scheme = Literal["contiguous", "shuffled", "letters", "runs", "sessions", "subjects", "chronological"]
Variant = tuple[Preprocessing, tuple[str, ...] | None]  # with its channels, or None for the manifest's


class Evaluation(Settings):
    scheme: Scheme = "contiguous"
    folds: int = Field(default=10, ge=2, le=1000)
    seed: int = Field(default=0, ge=0, lt=2**32)
    step: Literal["blocks", "letters", "runs", "sessions"] = "blocks"  # of the scheme "chronological"
    learning_curve: tuple[Annotated[int, Field(ge=0)], ...] = Field(default=(), max_length=100)
    channel_curve: tuple[Annotated[int, Field(ge=1)], ...] | None = Field(default=None, max_length=100)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.learning_curve and self.scheme == "subjects":
            raise ValueError('a learning curve trains within a subject, which scheme "subjects" does not')
        if self.step != "blocks" and self.scheme != "chronological":
            raise ValueError('"step" goes with the scheme "chronological"')
        return self


class Reference(Settings):
    """Published figures to show beside ours."""

    source: str
    auc: dict[str, tuple[float, float]]  # method -> mean, standard deviation


class Pipeline(Settings):
    """How recordings are preprocessed, which methods are fitted, and how they are evaluated.

    It takes the keys of a pipeline file, each block as a dict, and cannot be changed once it is made.

    Parameters
    ----------
    name, description : str
        They label the report.
    preprocessing : dict or Preprocessing
        The filter, the epochs' window and the reference.
    artefacts : dict
        Limits for winsorising and for rejecting training trials.
    methods : list or dict
        Names of built-in methods, blocks such as ``{"name": "four", "method": "sda", "best_channels": 4}``,
        or scikit-learn estimators. An estimator can stand under ``"method"``, in a pair
        ``(name, estimator)``, or in a dict of names. It gets (trials, channels, times).
    evaluation : dict
        The scheme of cross-validation, and curves against the number of flashes or channels.
    speller : dict or None
        How letters are decoded. None decodes none.
    erp : dict
        The windows and channels in which amplitudes and latencies are measured.
    reference : dict, optional
        Published figures to show beside the measured ones.

    Raises
    ------
    InputError
        For an unknown key or a bad value.

    Examples
    --------
    >>> from p300sda import Pipeline
    >>> pipeline = Pipeline(methods=["autosda", "gsda_stop"], evaluation={"scheme": "runs"})
    >>> pipeline.evaluation.scheme
    'runs'
    """

    name: str = "custom"
    description: str = ""
    preprocessing: Preprocessing = Field(default_factory=Preprocessing)
    artefacts: Artefacts = Field(default_factory=Artefacts)
    methods: tuple[Method, ...] = Field(
        default_factory=lambda: (Method(name="autosda", method="autosda"),), min_length=1, max_length=200
    )
    evaluation: Evaluation = Field(default_factory=Evaluation)
    speller: Spelling | None = Field(default_factory=Spelling)
    erp: Erp = Field(default_factory=Erp)
    reference: Reference | None = None

    def for_method(self, method: Method) -> Pipeline:
        """The pipeline as this method sees it, with its own preprocessing and artefacts."""
        update = {}
        for key in ("preprocessing", "artefacts"):
            block, own = getattr(self, key), getattr(method, key)
            if own:
                merged = block.model_dump(exclude_unset=True) | own
                update[key] = validate_settings(merged, type(block), f"method {method.name}, {key}")
        return self.model_copy(update=update)

    def one_method(self, name: str | None, prior: str | Path | None = None) -> Method:
        """The method of that name, or else the built-in one, for a model. No name means the only one."""
        own = {each.name: each for each in self.methods}
        choices = [key for key, each in own.items() if each.estimator is None] or list(own)
        if name is None and len(choices) > 1:
            raise InputError(
                f"pipeline {self.name} has several methods. Choose with --method: {listed(choices)}."
            )
        keys = dict(own.get(name or choices[0], {"name": name}))
        method = validate_settings(keys | ({"prior": str(prior)} if prior else {}), Method, "--method")
        if method.method == ADAPTIVE:
            raise InputError(f'"{method.name}" uses no labels. "p300sda spell --save" makes a model with it.')
        if method.estimator is not None:
            raise InputError(
                f'"{method.name}" is your own code, which no model file holds. Choose another --method.'
            )
        return method

    def learns_from_others(self, method: Method) -> bool:
        return method.prior == OTHER_SUBJECTS or self.evaluation.scheme == "subjects"

    def variant(self, method: Method) -> Variant:
        return self.for_method(method).preprocessing, method.channels or None

    @property
    def variants(self) -> list[Variant]:
        """Each distinct form in which a subject's trials are needed, the pipeline's own first."""
        return list(dict.fromkeys([(self.preprocessing, None), *map(self.variant, self.methods)]))

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_keys(cls, given: Any) -> Any:
        """A key with nothing after it keeps its default; only `speller: null` means something else."""
        if not isinstance(given, dict):
            return given
        optional = cls.model_fields.keys() - {"speller"}
        return {key: value for key, value in given.items() if value is not None or key not in optional}

    @field_validator("methods", mode="before")
    @classmethod
    def _as_list(cls, methods: Any) -> Any:
        if isinstance(methods, Mapping) and not methods.keys() <= Method.model_fields.keys():
            return [{"name": name, "method": method} for name, method in methods.items()]
        return methods if isinstance(methods, list | tuple) else [methods]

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
        for method in self.methods:
            if method.method == ADAPTIVE and (self.speller is None or self.evaluation.scheme == "subjects"):
                raise ValueError(f'method {method.name} needs "speller", and another scheme than "subjects"')
            if self.for_method(method).preprocessing.reference == "average" and method.best_channels:
                raise ValueError(
                    f'method {method.name}: an average reference needs every electrode, so "best_channels" '
                    "would not show how few will do. Use another reference"
                )
        return self


def load_pipeline(
    source: str | Path | Pipeline = "default", methods: Mapping[str, Any] | None = None
) -> Pipeline:
    """Read and check a pipeline.

    Parameters
    ----------
    source : str, Path or Pipeline
        The name of a built-in pipeline, or a YAML file.
    methods : dict, optional
        Estimators by name, which the file can then list under ``methods``. If it lists none of them, all
        are added to its own.

    Returns
    -------
    Pipeline
        With every default filled in.

    Examples
    --------
    >>> from p300sda import load_pipeline
    >>> [method.name for method in load_pipeline("paper").methods]
    ['sda', 'gsda', 'gsda_bm', 'gsda_bmstop', 'gsda_stop']
    """
    if taken := sorted(set(BUILT_IN_METHODS).intersection(methods or ())):
        raise InputError(f'"{taken[0]}" is a built-in method. Give your estimator another name.')
    pipeline = source if isinstance(source, Pipeline) else _read(source, methods)
    if methods and not any(method.method in methods for method in pipeline.methods):
        keys = {key: getattr(pipeline, key) for key in pipeline.model_fields_set}
        keys["methods"] = [*pipeline.methods, *methods]
        return validate_settings(keys, Pipeline, "the plug-in", methods)
    return pipeline


def _read(source: str | Path, plugged: Mapping[str, Any] | None) -> Pipeline:
    built_in = {path.stem: path for path in sorted(BUILT_IN.glob("*.yaml"))}
    path = built_in.get(str(source), Path(source))
    if not path.is_file():
        raise InputError(f'no pipeline "{source}": give a YAML file, or one of {", ".join(built_in)}')
    pipeline = validate_settings(read_yaml(path), Pipeline, path.name, plugged)
    methods = tuple(
        method
        if method.prior in (None, OTHER_SUBJECTS)
        else method.model_copy(update={"prior": str(path.parent / str(method.prior))})
        for method in pipeline.methods
    )
    name = pipeline.name if "name" in pipeline.model_fields_set else path.stem
    speller = pipeline.speller
    if speller and speller.language and not is_language_code(speller.language):
        speller = speller.model_copy(update={"language": str(path.parent / speller.language)})
    return pipeline.model_copy(update={"name": name, "methods": methods, "speller": speller})
