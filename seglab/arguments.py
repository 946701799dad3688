"""Checks on arguments that several parts take."""

from numbers import Integral

from seglab.errors import SeglabError
from seglab.wording import LANGUAGES


def whole_number(name: str, value: object, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise SeglabError("common.not_a_whole_number", name=name, value=value, least=least)
    return int(value)


def require_language(lang: str) -> str:
    if lang not in LANGUAGES:
        raise SeglabError("common.no_such_language", given=lang, choices=", ".join(LANGUAGES))
    return lang
