"""The sizes of monpa's network, which the engine shares. A width is a count of numbers."""

EMBEDDED, HIDDEN, EXPANDED, TAGS = 128, 300, 1200, 222
HEADS, LAYERS = 12, 8
WIDE_HEADS = HEADS * 32  # the engine widens each head from 25
ENDINGS, INNER = 123, 99  # the engine's two kinds of tag
FLOAT = 4  # bytes
