"""Tables in Markdown and LaTeX. Every cell is escaped, since names come from users' files."""

import re
from collections.abc import Sequence

from p300sda.report.text.tables import Bold, TextTable

# An underscore inside a word is plain in CommonMark, and method names are full of them.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]<>|&$~#!@]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {letter: f"{{{letter}}}" for letter in "[]*"}  # after \\ or a rule they would be read as its options
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "\N{EN DASH}": "--",
    }
)


def markdown(table: TextTable) -> str:
    def escaped(text: str) -> str:
        return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))

    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(f'**{escaped(c)}**' if isinstance(c, Bold) else escaped(c) for c in cells)} |"

    rule = "|" + ":---|" * table.text_columns + "---:|" * (len(table.headings) - table.text_columns)
    lines = [line(table.headings), rule, *map(line, table.rows)]
    return "\n".join([f"**{escaped(table.title)}**", "", *lines, "", escaped(table.note), ""])


def latex(table: TextTable) -> str:
    def escaped(text: str) -> str:
        return " ".join(text.split()).translate(_LATEX)

    def line(cells: Sequence[str]) -> str:
        shown = (rf"\textbf{{{escaped(c)}}}" if isinstance(c, Bold) else escaped(c) for c in cells)
        return "    " + " & ".join(shown) + r" \\"

    alignment = "l" * table.text_columns + "r" * (len(table.headings) - table.text_columns)
    return "\n".join(
        [
            r"\begin{table}",
            r"  \centering",
            rf"  \caption{{{escaped(table.title)}. {escaped(table.note)}}}",
            rf"  \begin{{tabular}}{{{alignment}}}",
            r"    \hline",  # not booktabs' rules, so that the table compiles with any preamble
            line(table.headings),
            r"    \hline",
            *map(line, table.rows),
            r"    \hline",
            r"  \end{tabular}",
            r"\end{table}",
            "",
        ]
    )
