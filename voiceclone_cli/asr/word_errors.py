"""The edit distance between two texts, in words."""

import re


def words_in(text: str) -> list[str]:
    """Without case or punctuation. Devanagari's vowel signs are no letters to `re`."""
    return re.findall(r"[\w\u0900-\u0963]+", re.sub("['’]", "", text.lower()))


def word_errors(expected: str, heard: str) -> int:
    """How many words were changed, dropped or added."""
    got = words_in(heard)
    row = list(range(len(got) + 1))
    for index, word in enumerate(words_in(expected), 1):
        above, row = row, [index]
        for column, other in enumerate(got):
            row.append(min(above[column] + (word != other), above[column + 1] + 1, row[-1] + 1))
    return row[-1]
