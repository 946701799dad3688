"""The parts of the generated script that needs only monpa and pandas."""

# seglab.text's rules, written to stand alone. A property test holds the two together.
SPLITTING = r'''
LONGEST = 200  # monpa silently drops whatever comes after
BREAKS = ["。", "！", "？", "，", r"[\n\r]", "[；：、]", r"[.!?;:,](?![0-9A-Za-z])",
          r"\s", r"[!-/:-@\[-`{-~]"]  # best first


def length(text):
    """How many characters monpa sees."""
    return sum(
        c in "\t\n\r" or (c != "\ufffd" and category(c) not in ("Cc", "Cf"))
        for c in text.strip()
    )


def sentences_of(cell):
    """Pieces that monpa can read whole. Unlike short_sentence, this loses no text."""
    if pd.api.types.is_list_like(cell):
        return [sentence for item in cell for sentence in sentences_of(item)]
    if pd.isna(cell):
        return []
    text = cell.decode() if isinstance(cell, bytes) else str(cell)
    if pd.api.types.is_float(cell):
        text = text.removesuffix(".0")
    pieces, start, fits = [], 0, length(text) <= LONGEST
    while not fits and len(text) - start > LONGEST:
        window = text[start : start + LONGEST + 1]
        found = (re.match(f"(?s).*{mark}(?=.)", window) for mark in BREAKS)
        end = start + next((match.end() for match in found if match), LONGEST)
        pieces.append(text[start:end])
        start = end
    return [piece.strip() for piece in [*pieces, text[start:]] if length(piece)]
'''

PER_ROW = '''
def words_of(column):
    """One batch for each row."""
    by_row = []
    for sentences in map(sentences_of, column):
        batch = monpa.cut_batch(sentences) if sentences else []
        by_row.append([word for words in batch for word in words])
    return by_row
'''

ALL_AT_ONCE = '''
def words_of(column):
    """One batch for everything, so memory grows with the data."""
    rows = [sentences_of(cell) for cell in column]
    sentences = [sentence for row in rows for sentence in row]
    results = iter(monpa.cut_batch(sentences) if sentences else [])
    return [[word for _ in row for word in next(results)] for row in rows]
'''

_CHUNKED = '''
def words_of(column, batch_size={batch_size}):
    """Batches of a fixed size, so memory stays bounded."""
    rows = [sentences_of(cell) for cell in column]
    sentences = [sentence for row in rows for sentence in row]
    found = []
    for start in range(0, len(sentences), batch_size):
        found += monpa.cut_batch(sentences[start : start + batch_size])
    results = iter(found)
    return [[word for _ in row for word in next(results)] for row in rows]
'''

_SORTED = '''
def words_of(column, batch_size={batch_size}):
    """Batches of a fixed size and of like lengths, so little is padding."""
    rows = [sentences_of(cell) for cell in column]
    sentences = [sentence for row in rows for sentence in row]
    order = sorted(range(len(sentences)), key=lambda at: min(len(sentences[at]), LONGEST))
    found = {{}}
    for start in range(0, len(order), batch_size):
        batch = order[start : start + batch_size]
        found.update(zip(batch, monpa.cut_batch([sentences[at] for at in batch])))
    results = (found[at] for at in range(len(sentences)))
    return [[word for _ in row for word in next(results)] for row in rows]
'''


def chunked(batch_size: int, sort: bool) -> str:
    return (_SORTED if sort else _CHUNKED).format(batch_size=batch_size)
