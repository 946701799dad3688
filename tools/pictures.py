"""Keeping screenshots small."""

import io

from PIL import Image


def with_palette(png: bytes) -> Image.Image:
    image = Image.open(io.BytesIO(png)).convert("RGB")
    return image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE)


def small_png(png: bytes) -> bytes:
    buffer = io.BytesIO()
    with_palette(png).save(buffer, "png", optimize=True)
    return buffer.getvalue()
