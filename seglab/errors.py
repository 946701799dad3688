"""Errors that a user can mend."""

from seglab.wording import Message


class SeglabError(Exception):
    """A problem with a remedy. `str(error)` names both, in English."""

    def __init__(self, key: str, /, **fields: object) -> None:
        super().__init__(key)
        self.message = Message(key, **fields)

    def __str__(self) -> str:
        return self.message.text()
