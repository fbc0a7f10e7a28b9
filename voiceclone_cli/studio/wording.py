"""Errors, notices and jobs as the page words them: with no path, option or command."""

import re
from collections.abc import Iterable
from pathlib import Path

from voiceclone_cli.base.cache import cache_folder
from voiceclone_cli.base.errors import VoicecloneError
from voiceclone_cli.base.events import Notice

_FOLDERS = re.compile(r"(?<![\w:/\\])(?:[A-Za-z]:)?[\\/](?:[^\s\\/]+[\\/])+(?=[^\s`'\",;)])")
_SENTENCE_END = re.compile(r"(?<=[.?!]) +|\n")
_FOR_A_TERMINAL = re.compile(r"(?<!\S)--?[a-z]|`voiceclone |pip install|Ctrl-C|\b(config|path)\b")
_DOWNLOAD_AGAIN = "Check the internet connection, and then try again."


class Wording:
    def __init__(self, voices: Path) -> None:
        # These may have spaces in them, so a pattern could not tell where they end.
        self._roots = [str(root) for root in (voices, cache_folder(), Path.home()) if root.name]

    def __call__(self, news: VoicecloneError | Notice) -> str:
        text = news.message
        for root in self._roots:
            text = text.replace(root, "/folder")
        sentences = _SENTENCE_END.split(_FOLDERS.sub("", text))
        kept = [sentence for sentence in sentences if not _FOR_A_TERMINAL.search(sentence)]
        if any(remedy.name.startswith("models download") for remedy in news.remedies):
            kept.append(_DOWNLOAD_AGAIN)
        return " ".join(kept).strip() or "That cannot be done here. The studio's window says why."

    def warnings(self, notices: Iterable[Notice]) -> list[str]:
        return [self(each) for each in notices if each.is_warning and each.kind != "unfinished"]
