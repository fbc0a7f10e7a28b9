"""The names of languages."""


def language_tag(lang: str) -> str:
    """`lang` in lower case and with a hyphen: pt_BR becomes pt-br."""
    return lang.strip().lower().replace("_", "-")


def language_name(code: str) -> str:
    """The language's English name: "German" for de."""
    from babel import Locale

    return Locale("en").languages.get(code, code)
