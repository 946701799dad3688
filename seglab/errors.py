"""Errors that a user can mend, and the checks on arguments that several parts share."""

from numbers import Integral

from seglab.wording import LANGUAGES, Message


class SeglabError(Exception):
    """A problem with a remedy. `str(error)` names both, in English."""

    def __init__(self, key: str, /, **fields: object) -> None:
        super().__init__(key)
        self.message = Message(key, **fields)

    def __str__(self) -> str:
        return self.message.text()


def whole_number(name: str, value: object, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise SeglabError("common.not_a_whole_number", name=name, value=value, least=least)
    return int(value)


def require_language(lang: str) -> str:
    if lang not in LANGUAGES:
        raise SeglabError("common.no_such_language", given=lang, choices=", ".join(LANGUAGES))
    return lang
