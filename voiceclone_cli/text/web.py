"""Web addresses, mail addresses and file names, in any language."""

import re
from collections.abc import Mapping

from voiceclone_cli.text.rule import Match, rewrites

_DOMAINS = "com|org|net|edu|gov|io|ai|dev|app|info|co|uk|de|fr|es|it|br|pt|mx|eu|ca|au|tv"
_FILES = "txt|md|pdf|docx?|xlsx?|csv|json|toml|ya?ml|html?|py|js|sh|exe|zip|png|jpe?g|wav|mp[34]"
_PATH = r"""(?:[/?#:][^\s<>"“”]*[^\s<>"“”.,;:!?)\]'’]|/)?"""


@rewrites(
    rf"(?<![\w.+-])(?:(?i:https?://|www\.)[\w-]+(?:\.[\w-]+)*{_PATH}"
    r"|[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
    rf"|\w[\w-]*(?:\.[\w-]+)*\.(?:{_DOMAINS}|{_FILES})\b(?<!\bp\.es){_PATH})",
    needs=r"\.\w|://",
)
def web_address(match: Match, names: Mapping[str, str]) -> str:
    """An address, without the scheme and the query. `names` has words for its marks and "www"."""
    address = re.sub(r"(?i)^https?://|[?#].*", "", match[0]).rstrip("/")
    parts = re.findall(r"[^\W_]+|[./@_:+~-]", address)
    return " ".join(names.get(part.lower(), part) for part in parts)
