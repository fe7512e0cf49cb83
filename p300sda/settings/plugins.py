"""A user's own code: loading a plug-in file, and telling when that code has changed."""

import hashlib
import inspect
import pickle
import runpy
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from p300sda.errors import InputError

_INSTALLED = tuple(sysconfig.get_paths()[name] for name in ("stdlib", "purelib", "platlib"))


@dataclass(frozen=True)
class Plugin:
    methods: Mapping[str, Any] = field(default_factory=dict)
    readers: Mapping[str, Callable[..., Any]] = field(default_factory=dict)


def load_plugin(path: str | Path | None) -> Plugin:
    """Run the Python file that the user named, and take its METHODS and READERS."""
    if path is None:
        return Plugin()
    if not (path := Path(path).expanduser()).is_file():
        raise InputError(f"there is no plug-in file {path}.")
    try:
        with _importing_from(path.resolve().parent):
            names = runpy.run_path(str(path), run_name="p300sda_plugin")
    except Exception as error:
        lines = [
            each.lineno for each in traceback.extract_tb(error.__traceback__) if each.filename == str(path)
        ]
        place = f"{path.name}, line {lines[-1]}" if lines else path.name
        raise InputError(f"plug-in {place}: {type(error).__name__}: {error}") from error
    found = [names.get(name, {}) for name in ("METHODS", "READERS")]
    if not all(isinstance(each, Mapping) for each in found) or not any(found):
        expected = "METHODS = {name: estimator} or READERS = {format: function}"
        raise InputError(f"plug-in {path.name} must define {expected}.")
    return Plugin(*found)


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Modules beside the plug-in are forgotten afterwards: an edit then shows, and workers get their code."""
    known, writing = set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True
    try:
        yield
    finally:
        sys.dont_write_bytecode = writing
        sys.path.remove(str(folder))
        for name in set(sys.modules) - known:
            file = getattr(sys.modules[name], "__file__", None) or ""
            if Path(file).is_relative_to(folder) and _is_users(sys.modules[name]):
                del sys.modules[name]


def code_digest(value: Any) -> str:
    """Changes with an object's state, the user's code that it reaches, and the versions of its libraries."""
    _Describer(stream := BytesIO()).dump(value)
    return hashlib.sha256(stream.getvalue()).hexdigest()[:20]


class _Describer(pickle.Pickler):
    """Writes the user's functions and classes as their code, where pickle would write only their names."""

    def __init__(self, stream: BytesIO) -> None:
        super().__init__(stream)
        self._seen: dict[int, Any] = {}

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, str):
            return value.encode()  # equal texts may or may not be one object, which pickle would record
        if isinstance(value, set | frozenset):
            return sorted(map(code_digest, value))
        if not isinstance(value, FunctionType | ModuleType | type | CodeType):
            return None
        if id(value) in self._seen:
            return list(self._seen).index(id(value))
        self._seen[id(value)] = value
        return _description(value)

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, property | staticmethod | classmethod):
            return tuple, ([getattr(value, "fget", None), getattr(value, "__func__", None)],)
        if isinstance(value, FunctionType | type):
            return NotImplemented
        try:
            value.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
        except Exception:  # a lock or an open file, which holds no code
            return str, (type(value).__name__,)
        return NotImplemented


def _description(value: FunctionType | ModuleType | type | CodeType) -> Any:
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    module = value if isinstance(value, ModuleType) else sys.modules.get(value.__module__)
    if module is not None and not _is_users(module):
        library = sys.modules.get(module.__name__.partition(".")[0])
        version = str(getattr(library, "__version__", ""))
        wrapped = getattr(value, "__wrapped__", None) if isinstance(value, FunctionType) else None
        return [module.__name__, getattr(value, "__qualname__", ""), version, wrapped]
    if isinstance(value, FunctionType):
        used = [value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__]
        cells = inspect.getclosurevars(value).nonlocals
        return [value.__code__, value.__defaults__, value.__kwdefaults__, used, dict(cells)]
    members = {name: each for name, each in vars(value).items() if callable(each) or name[:2] != "__"}
    return [members, getattr(value, "__bases__", ())]


def _names(code: CodeType) -> list[str]:
    inner = (_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return [*code.co_names, *(name for names in inner for name in names)]


def _is_users(module: ModuleType) -> bool:
    """Neither part of Python, nor an installed library, nor this package."""
    file = getattr(module, "__file__", None)
    if module.__name__ == "__main__" or module.__name__.partition(".")[0] == "p300sda":
        return module.__name__ == "__main__"
    return file is not None and not file.startswith(_INSTALLED) and "site-packages" not in file
