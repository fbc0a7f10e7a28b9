"""Tables of numbers as people and spreadsheets save them."""

import csv
import math
import re
import unicodedata
from collections import Counter
from typing import NamedTuple

import numpy as np

from voiceclone_cli.base.errors import InputError

MAX_ROWS = 1_000_000  # an hour at a step of 5 ms has 720,000

# How pandas, R, Praat and spreadsheets write a missing value.
MISSING = {"", "nan", "na", "n/a", "#n/a", "null", "none", "--undefined--", "?"}
_COMMENT = re.compile(r"#( |$)|sep=$|```")
_GROUPED = re.compile(r"\d{1,3}([,' ]\d{3}\.|[. ]\d{3},)\d*")  # 1,046.5, 1.046,5 or 1 046,5


class Row(NamedTuple):
    line: int  # from 1
    cells: list[str]  # in lower case


def split_rows(text: str, label: str) -> list[Row]:
    """The rows that are not empty or comments, whichever delimiter they have."""
    every_line = unicodedata.normalize("NFKC", text).replace("−", "-").splitlines()
    _check_count(len(every_line), label)
    lines = [(number, line) for number, line in enumerate(every_line, 1) if line.strip(" \t,;")]
    delimiter = _delimiter([line for _, line in lines])
    rows = []
    for number, line in lines:
        spaced = line.strip() if delimiter == " " else line
        try:
            cells = next(csv.reader([spaced], delimiter=delimiter, skipinitialspace=True), [])
        except csv.Error as error:
            raise InputError(f"{label}, line {number}: {error}. Save it as plain CSV.") from error
        _check_count(len(cells), label)
        cells = [cell.strip().lower() for cell in cells]
        if cells and not _COMMENT.match(cells[0]):
            rows.append(Row(number, cells))
    return rows


def _check_count(count: int, label: str) -> None:
    if count > MAX_ROWS:
        raise InputError(
            f"{label} has {count:,} rows or columns, and the limit is {MAX_ROWS:,}. Save it with"
            " a step of 5 ms or more."
        )


def _delimiter(lines: list[str]) -> str:
    """The delimiter of most numeric lines. A comma may be a decimal mark, so it is tried last."""
    numeric = [line.strip(" ") for line in lines if re.match(r"[\s\"',;|]*[-+.]?\d", line)]
    numeric = numeric or lines  # the first column may be of notes or lyrics
    patterns = {";": ";", "\t": "\t", "|": r"\|", " ": r"\d +[-\d]", ",": ","}
    votes = Counter(
        next((mark for mark, pattern in patterns.items() if re.search(pattern, line)), " ")
        for line in numeric
    )
    if votes[","] and _is_column_with_decimal_commas(numeric):
        return ";"
    return max(votes, key=votes.__getitem__, default=",")


def _is_column_with_decimal_commas(lines: list[str]) -> bool:
    """'220,5' is one number unless the parts before the comma rise, as a time or an index does."""
    if not all(re.fullmatch(r"-?\d{1,9}(,\d+)?", line) for line in lines):
        return False
    wholes = [int(line.partition(",")[0]) for line in lines]
    return wholes[0] > 20 or bool((np.diff(wholes) <= 0).any())


def number_in(cell: str) -> float | None:
    """With either decimal mark. NaN for a missing value, and None for any other text."""
    if cell in MISSING:
        return math.nan
    if _GROUPED.fullmatch(cell):
        cell = cell.replace(re.sub(r"\d", "", cell)[0], "")
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None
