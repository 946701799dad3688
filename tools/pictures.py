"""Keeping screenshots small."""

import io

from PIL import Image


def with_palette(image: Image.Image) -> Image.Image:
    return image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE)


def small_png(png: bytes) -> bytes:
    buffer = io.BytesIO()
    with_palette(Image.open(io.BytesIO(png)).convert("RGB")).save(buffer, "png", optimize=True)
    return buffer.getvalue()
