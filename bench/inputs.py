"""The pictures that the benchmarks read, and ONNX Runtime's results for them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[np.uint8]


class Size(NamedTuple):
    width: int
    height: int

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"


def noise(size: Size) -> Pixels:
    return np.random.default_rng(1).integers(0, 256, (size.height, size.width, 3), np.uint8)


def to_tensor(pixels: Pixels) -> NDArray[np.float32]:
    return np.ascontiguousarray(pixels.transpose(2, 0, 1)[None], np.float32) / np.float32(255)


def write_reference(model: Path, size: Size, source: Path, reference: Path) -> None:
    """Saves a frame of noise, and what the model makes of it in fp32, as .npy files of pixels."""
    pixels = noise(size)
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # Other inputs are being made too.
    (planes,) = onnxruntime.InferenceSession(model, options).run(None, {"input": to_tensor(pixels)})
    np.save(source, pixels)
    np.save(reference, (planes[0].transpose(1, 2, 0) * 255).round().clip(0, 255).astype(np.uint8, order="C"))


def photo_like(size: Size, seed: int) -> Pixels:
    """Coloured regions with sharp edges, texture at every scale and some grain, to compress as a photograph does."""
    rng = np.random.default_rng(seed)

    def clouds(*cell_sides: int) -> NDArray[np.float32]:
        total = np.zeros((size.height, size.width), np.float32)
        for side in cell_sides:
            cells = rng.standard_normal((size.height // side + 2, size.width // side + 2), np.float32) * side**0.5
            total += np.asarray(Image.fromarray(cells).resize(size, Image.Resampling.BICUBIC))
        return total

    regions = (clouds(256, 64, 16) // 12).astype(int) % 16
    colours = rng.uniform(50, 200, (16, 3)).astype(np.float32)[regions]
    grain = rng.standard_normal(colours.shape, np.float32)
    return np.asarray((colours + 1.5 * clouds(128, 32, 8, 2)[..., None] + grain).clip(0, 255), np.uint8)


def write_picture(path: Path, size: Size, seed: int = 0) -> None:
    """A photo-like picture, in the format that the path names. Beyond 1080p it repeats, mirrored."""
    piece = photo_like(Size(min(size.width, 1920), min(size.height, 1080)), seed)
    rest = (0, size.height - piece.shape[0]), (0, size.width - piece.shape[1]), (0, 0)
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(np.pad(piece, rest, "symmetric")).save(path, quality=90, compress_level=1)


def psnr(found: Pixels, right: Pixels) -> float:
    """Decibels, up to 100 for equal pictures."""
    error = np.square(found.reshape(right.shape).astype(np.float32) - right).mean() / 255**2
    return float(-10 * np.log10(max(error, 1e-10)))
