"""The names that users give to languages."""


def language_tag(lang: str) -> str:
    """In lower case and with a hyphen: pt_BR becomes pt-br."""
    return lang.strip().lower().replace("_", "-")
