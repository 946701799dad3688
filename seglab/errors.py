"""Errors that a user can mend."""

from seglab.wording import LANGUAGES, Message


class SeglabError(Exception):
    """A problem with a remedy. `str(error)` names both, in English."""

    def __init__(self, key: str, /, **fields: object) -> None:
        super().__init__(key)
        self.message = Message(key, **fields)

    def __str__(self) -> str:
        return self.message.text()


def require_language(lang: str) -> str:
    if lang not in LANGUAGES:
        raise SeglabError("common.no_such_language", given=lang, choices=", ".join(LANGUAGES))
    return lang
