"""Plain values checked against a model of settings, with errors that suggest the fix."""

import re
import typing
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from p300sda.errors import InputError
from p300sda.settings.parsing import read_yaml
from p300sda.settings.wording import nearest_hint

Model = TypeVar("Model", bound=BaseModel)


class Settings(BaseModel):
    """A block of a settings file: immutable, with no unknown key and no infinite number."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )

    def __init__(self, /, **keys: Any) -> None:
        try:
            super().__init__(**keys)
        except ValidationError as error:
            raise _refusal(error, type(self), type(self).__name__) from None

    # Or pydantic would call it for each inner block, and a fault would lose its place in the file.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]


def load_settings(path: Path, model: type[Model]) -> Model:
    """Read a YAML file as `model`, or raise one InputError that lists all its faults."""
    return validate_settings(read_yaml(path), model, path.name)


def validate_settings(content: Any, model: type[Model], where: str, context: Any = None) -> Model:
    """Check plain values against `model`. `where` names their origin in the error."""
    try:
        return model.model_validate(content, context=context)
    except ValidationError as error:
        raise _refusal(error, model, where) from None


def _refusal(error: ValidationError, model: type[BaseModel], where: str) -> InputError:
    faults = dict.fromkeys(_explain(fault, model) for fault in error.errors())
    return InputError("\n".join(f"{where}: {fault}" for fault in faults))


def _explain(fault: Any, model: type[BaseModel]) -> str:
    # The location also names the branches of unions, which mean nothing to a user.
    path = [str(part) for part in fault["loc"] if not re.search(r"\[|^(str|int|float|bool)$", str(part))]
    inside = f" in {'.'.join(path[:-1])}" if path[1:] else ""
    if fault["type"] == "extra_forbidden":
        return f'unknown key "{path[-1]}"{inside}. {nearest_hint(path[-1], _keys_at(model, path[:-1]))}'
    if fault["type"] == "missing":
        return f'the key "{path[-1]}" is missing{inside}.'
    if fault["type"] == "value_error":
        problem = str(fault["ctx"]["error"]).rstrip(".")
    elif fault["type"] in ("model_type", "dict_type"):
        problem = f'expected "key: value" lines, not {fault["input"]!r:.60}'
    else:
        problem = f"{fault['msg'][0].lower()}{fault['msg'][1:]}, not {fault['input']!r:.60}"
    return f"{'.'.join(path)}: {problem}".removeprefix(": ") + ("" if problem.endswith("?") else ".")


def _keys_at(model: type[BaseModel], path: list[str]) -> list[str]:
    """The keys of the block at `path`. Parts that are no field (names, list positions) are passed over."""
    parts = iter(path)
    for part in parts:
        if (field := model.model_fields.get(part)) and (inner := _model_in(field.annotation)):
            model = inner
            if typing.get_origin(field.annotation) is dict:
                next(parts, None)
    return [field.alias or name for name, field in model.model_fields.items()]


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, typing.get_args(annotation))), None)


def as_list(value: Any) -> Any:
    values = value if isinstance(value, list | tuple) else [] if value is None else [value]
    return [str(item).lower() if isinstance(item, bool) else item for item in values]


Names = Annotated[tuple[str, ...], BeforeValidator(as_list)]
Positive = Annotated[float, Field(gt=0)]
Count = Annotated[int, Field(ge=1, le=1000)]
