"""Seeded inputs, how pixels become a model's numbers, and how far two results are apart."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray

from networks import Size

Pixels = NDArray[np.uint8]
Array = NDArray[Any]


class Convention(NamedTuple):
    white: int
    bgr: bool


def convention_of(model: Path) -> Convention:
    metadata = {entry.key: entry.value for entry in onnx.load(model, load_external_data=False).metadata_props}
    return Convention(
        white=255 if metadata.get("Image.NominalPixelRange") == "NominalRange_0_255" else 1,
        bgr=metadata.get("Image.BitmapPixelFormat") == "Bgr8",
    )


def noise(size: Size, channels: int = 3) -> Pixels:
    return np.random.default_rng(1).integers(0, 256, (size.height, size.width, channels), np.uint8)


def to_tensor(pixels: Pixels, convention: Convention) -> NDArray[np.float32]:
    planes = (pixels[..., ::-1] if convention.bgr else pixels).transpose(2, 0, 1)[None]
    return np.ascontiguousarray(planes, np.float32) * np.float32(convention.white / 255)


def to_pixels(tensor: Array, convention: Convention) -> Pixels:
    samples = (tensor[0, ::-1] if convention.bgr else tensor[0]).transpose(1, 2, 0).astype(np.float32)
    return np.ascontiguousarray((samples * (255 / convention.white)).round().clip(0, 255), np.uint8)


def decibels(found: Array, right: Array) -> float:
    """Against white for pixels, and otherwise the largest right value. Equal arrays give 100."""
    peak = 255 if right.dtype == np.uint8 else np.abs(right).max()
    error = np.square(found.reshape(right.shape).astype(np.float32) - right).mean() / peak**2
    return float(-10 * np.log10(np.maximum(error, 1e-10)))
