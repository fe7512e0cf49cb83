"""YAML as plain values. It can run no code, and its syntax errors suggest the fix."""

import re
import typing
from pathlib import Path
from typing import Any

import yaml

from p300sda import limits
from p300sda.errors import InputError

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,17}|0x[0-9a-fA-F]{1,15})")
_FLOAT = re.compile(r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE][-+]))([eE][-+]?[0-9]+)?")


def read_yaml(path: Path) -> Any:
    """The file as plain values. Keys are always text, and so are `01` and `NO`."""
    try:
        limits.require(path.stat().st_size, limits.YAML_BYTES, f"bytes in {path.name}")
        content = path.read_bytes()
        _require_shallow(content)
        root = yaml.compose(content, Loader=_Loader)
        return {} if root is None else _plain(root, 0, iter(range(limits.YAML_VALUES)))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None
    except yaml.reader.ReaderError:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        raise InputError(f"{path.name}, {_explain_syntax(error, content)}") from None


def _fault(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.constructor.ConstructorError(problem=problem, problem_mark=mark)


def _require_shallow(content: bytes) -> None:
    # Composing recurses, in C: count the depth on the flat stream of events first.
    depth = 0
    for event in yaml.parse(content, Loader=_Loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > limits.YAML_DEPTH:
            raise _fault(f"nested deeper than the limit of {limits.YAML_DEPTH} levels", event.start_mark)


def _plain(node: yaml.Node, depth: int, budget: typing.Iterator[int]) -> Any:
    if depth > limits.YAML_DEPTH:
        raise _fault(f"aliases nest deeper than the limit of {limits.YAML_DEPTH} levels", node.start_mark)
    if next(budget, None) is None:
        raise _fault(f"over the limit of {limits.YAML_VALUES:,} values, aliases expanded", node.start_mark)
    if not re.fullmatch(r"tag:yaml.org,2002:(str|seq|map)", node.tag):
        raise _fault(f"tags such as {node.tag} are not allowed", node.start_mark)
    if isinstance(node, yaml.ScalarNode):
        return _scalar(node)
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, depth + 1, budget) for item in node.value]
    own: dict[str, Any] = {}
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise _fault('a key must be text. Put "quotes" around a value that starts with {', key.start_mark)
        if key.value in own:
            raise _fault(f'the key "{key.value}" is repeated. Keep one', key.start_mark)
        own[key.value] = _plain(value, depth + 1, budget)
    merged = own.pop("<<", [])
    for inherited in merged if isinstance(merged, list) else [merged]:
        if not isinstance(inherited, dict):
            raise _fault("<< takes a block of keys", node.start_mark)
        own = inherited | own
    return own


def _scalar(node: yaml.ScalarNode) -> Any:
    text = node.value
    if node.style:  # quoted
        return text
    if _INTEGER.fullmatch(text):
        return int(text, 0)
    return float(text) if _FLOAT.fullmatch(text) else _WORDS.get(text.lower(), text)


def _explain_syntax(error: yaml.MarkedYAMLError, content: bytes) -> str:
    number = error.problem_mark.line if error.problem_mark else 0
    line = b"".join(content.splitlines()[number : number + 1])
    if isinstance(error, yaml.constructor.ConstructorError):
        hint = ""
    elif "nesting" in str(error.problem):
        hint = f" The limit is {limits.YAML_DEPTH} levels."
    elif b"\\" in line:
        hint = " Write paths with / or inside 'single quotes'."
    elif "\u00a0".encode() in content:
        hint = " The file holds no-break spaces, as text from a web page does. Type them again."
    elif b"\t" in line:
        hint = " Indent with spaces, not tabs."
    elif re.search(rb":\s+[{*]", line):
        hint = ' Put "quotes" around a pattern that starts with { or *.'
    else:
        hint = " Check the indentation, quotes and brackets there."
    return f"line {number + 1}: {error.problem}.{hint}"
