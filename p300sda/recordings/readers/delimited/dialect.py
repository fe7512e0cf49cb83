"""How a delimited text file is laid out, judged from its first lines."""

import csv
import re
from dataclasses import dataclass
from itertools import zip_longest

from p300sda.errors import InputError

# The comma comes late, as it may be the decimal mark of a file that another separator divides.
_SEPARATORS = ("\t", ";", "|", ",", " ")
_NUMBER = re.compile(r"[-+\u2212]?(?=[.,]?[0-9])[0-9.,]{1,60}([eE][-+]?[0-9]+)?")
_EMPTY = re.compile(r"|-?nan|n/?a|#n/a|null|none|-?inf", re.IGNORECASE)
UNIT = r"[u\u00b5\u03bc\ufffdm]?V|microvolts?|m?s|sec|seconds|samples?"
_UNIT_CELL = re.compile(rf"[(\[]?({UNIT}|-|units?|a\.u\.|)[)\]]?", re.IGNORECASE)
_NAMES_IN_A_CELL = re.compile(r"\b(?:labels|channels|columns) ?[:=]([^,;]+)", re.IGNORECASE)
_SETTING = re.compile(r"[a-z ]+:.", re.IGNORECASE)  # "sampling rate:128"
COMMENT_MARKS = ("#", "%", "//")
_CELLS_TO_JUDGE_BY = 600

Row = list[str]


@dataclass(frozen=True)
class Dialect:
    separator: str
    decimal: str
    thousands: str | None
    header: Row | None
    titles: list[str]  # the lines above the header
    first_line: int  # of the data, from 0
    width: int
    fewest_cells: int  # in a row of data


def find_dialect(lines: list[str], separator: str | None = None) -> Dialect:
    separator = separator or find_separator(lines)
    rows = [split(line, separator) for line in lines]
    content = [number for number, row in enumerate(rows) if any(row) and not row[0].startswith(COMMENT_MARKS)]
    if not content:
        raise InputError("the file holds no rows.")
    # The later half of the lines is data, whatever stands above it.
    most = max(8, _CELLS_TO_JUDGE_BY // len(rows[content[-1]]))
    body = [rows[number] for number in content[len(content) // 2 :][-most:]]
    columns = list(zip_longest(*body, fillvalue=""))
    numeric = [number for number, cells in enumerate(columns) if _is_numeric(cells)]
    usual = sorted(map(_filled, body))[len(body) // 4]

    def is_data(row: Row) -> bool:
        cells = [row[column] for column in numeric if column < len(row)]
        return _filled(row) >= min(usual, max(2, len(numeric) - 1)) and all(
            _NUMBER.fullmatch(cell) or _EMPTY.fullmatch(cell) for cell in cells
        )

    if numeric:
        first_line = next((number for number in content if is_data(rows[number])), content[-1])
        above = [number for number in range(first_line) if not all(map(_UNIT_CELL.fullmatch, rows[number]))]
        header_line = max(above, key=lambda number: (_words(rows[number]), number), default=None)
        if header_line is not None and _is_title(rows[header_line], usual):
            header_line = None
        if header_line is None and _numbers_the_columns(rows[first_line]):
            header_line, first_line = first_line, first_line + 1
    else:
        header_line = max(content, key=lambda number: _filled(rows[number]) >= usual)
    header = _names_in_a_cell(lines[:first_line], len(columns)) if numeric else None
    if header and (
        header_line is None or len(rows[header_line]) != len(columns) or ":" in rows[header_line][-1]
    ):
        header_line = None
    elif header_line is not None:
        header = rows[header_line]
        header = header[1:] if separator == " " and header[0] in COMMENT_MARKS else header
        header = [header[0].lstrip("#%/ "), *header[1:]]
        first_line = header_line + 1
        while first_line < len(rows) and all(map(_UNIT_CELL.fullmatch, rows[first_line])):
            first_line += 1
        for number in content:
            if number >= first_line and any(rows[number][len(header) :]):
                raise InputError(too_many_cells(number + 1, len(rows[number]), len(header), separator))
    decimal, thousands = _number_marks([cell for number in numeric for cell in columns[number]], separator)
    width = max(len(header or ()), *(len(rows[number]) for number in content if number >= first_line), 1)
    fewest = min(map(len, body[:-1] or body))
    titles = lines[: header_line or first_line]
    return Dialect(separator, decimal, thousands, header, titles, first_line, width, fewest)


def too_many_cells(line: int, cells: int, named: int, separator: str) -> str:
    commas = ", and do not use the comma both as separator and as decimal mark" * (separator == ",")
    return f"line {line} has {cells} cells for {named} columns. Name every column in the header{commas}."


def split(line: str, separator: str) -> Row:
    if '"' in line:
        cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split(None if separator == " " else separator)
    return [cell.strip() for cell in cells]


def find_separator(lines: list[str]) -> str:
    content = [line for line in lines if line.strip() and not line.lstrip().startswith(COMMENT_MARKS)]
    body = content[len(content) // 2 :][-20:]
    for separator in _SEPARATORS:
        if 2 * sum(len(split(line, separator)) > 1 for line in body) > len(body):
            # Blanks separate numbers. Between words they may be part of a name.
            cells = tuple(body[-1].split())
            if separator == " " and not (_is_numeric(cells[:1]) or _is_numeric(cells[:20])):
                break
            # "1,5 2,5" is two numbers.
            if separator == "," and all(
                len(line.split()) > 1 and re.fullmatch(r"(\s*[-+]?\d+(,\d+)?(\s+|$))+", line) for line in body
            ):
                continue
            return separator
    return ","


def _names_in_a_cell(titles: list[str], width: int) -> Row | None:
    """A title may list the columns, as Emotiv's "labels:COUNTER AF3 F7" does."""
    lists = (names.split() for names in _NAMES_IN_A_CELL.findall(",".join(titles)))
    return next((names for names in lists if len(names) == width > 1), None)


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _is_title(row: Row, usual: int) -> bool:
    """Whether the likeliest header is only a title, over a table that has none."""
    return _filled(row) < usual and (_filled(row) <= 1 or row[0].startswith(COMMENT_MARKS))


def _words(row: Row) -> tuple[int, int]:
    """How like a header a row is."""
    words = sum(not _NUMBER.fullmatch(cell) for cell in row if cell)
    settings = sum(bool(_SETTING.match(cell)) for cell in row)
    return (_filled(row) - settings * (2 * settings > len(row)), words) if words else (0, 0)


def _is_numeric(cells: tuple[str, ...]) -> bool:
    kinds = [bool(_NUMBER.fullmatch(cell)) for cell in cells if not _EMPTY.fullmatch(cell)]
    return 3 * sum(kinds) > 2 * len(kinds)


def _numbers_the_columns(row: Row) -> bool:
    """pandas heads nameless columns 0, 1, 2."""
    cells = row[1:] if row[0] == "" else row
    return len(cells) > 2 and cells == [str(number) for number in range(len(cells))]


def _number_marks(cells: list[str], separator: str) -> tuple[str, str | None]:
    """The decimal mark, and the mark between thousands if there is one."""
    numbers = [cell.lstrip("+-\u2212") for cell in cells if _NUMBER.fullmatch(cell)]
    decimals = set()
    for mark, other in (".,", ",."):
        for number in (number for number in numbers if mark in number):
            if other in number:
                decimals.add(mark if number.rfind(mark) > number.rfind(other) else other)
            elif number.count(mark) > 1:
                decimals.add(other)
            elif not re.fullmatch(r"[1-9][0-9]{0,2}.[0-9]{3}", number):
                decimals.add(mark)
    present = {mark for mark in ".," if any(mark in number for number in numbers)}
    if len(decimals) > 1:
        raise InputError(
            "its numbers have both decimal points and decimal commas. Save it again with one of them."
        )
    if decimals:
        decimal = decimals.pop()
    elif "," in present and (separator != ";" or "." in present):
        example = next(number for number in numbers if "," in number)
        raise InputError(
            f'cannot tell whether the comma in "{example}" is a decimal mark. Save it with decimal points, '
            "and no commas between thousands."
        )
    else:
        decimal = "," if separator == ";" and "." not in present else "."
    return decimal, next(iter(present - {decimal}), None)
