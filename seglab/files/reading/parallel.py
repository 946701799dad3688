"""Two files in which line n of one translates line n of the other."""

from seglab.errors import SeglabError
from seglab.files.lines import plain_lines
from seglab.files.reading.formats import binary_format
from seglab.files.source import Source

Encodings = str | tuple[str | None, str | None] | None


def read_parallel(
    source: Source, target: Source, encoding: Encodings = None
) -> tuple[list[str], list[str]]:
    """Each side's stripped lines, without the pairs that have an empty side."""
    encodings = encoding if isinstance(encoding, tuple | list) else (encoding, encoding)
    left, right = _lines(source, encodings[0]), _lines(target, encodings[1])
    # Blank lines after the last sentence shift nothing, so they need not agree.
    if len(left) != len(right) and _last_filled(left) != _last_filled(right):
        raise SeglabError(
            "vocab.unequal_files",
            source=source.name,
            source_lines=_last_filled(left),
            target=target.name,
            target_lines=_last_filled(right),
        )
    pairs = [pair for pair in zip(left, right, strict=False) if all(pair)]
    if not pairs:
        raise SeglabError("vocab.no_pairs", source=source.name, target=target.name)
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]


def _lines(file: Source, encoding: str | None) -> list[str]:
    if found := binary_format(file, strict=False):
        raise SeglabError("vocab.not_plain_text", name=file.name, found=found)
    return [line.strip() for line in plain_lines(file, encoding)]


def _last_filled(lines: list[str]) -> int:
    return next((number for number in range(len(lines), 0, -1) if lines[number - 1]), 0)
