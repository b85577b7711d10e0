"""The files that the benchmarks read, and ONNX Runtime's results for them."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from PIL import Image

from networks import Network, Size
from onnx_edits import with_floats
from samples import Array, Pixels, convention_of, noise, to_pixels, to_tensor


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


def run_in_fp32(path: Path, tensor: Array) -> Array:
    model = with_floats(onnx.load(path), np.float32, free_sizes=True)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # Other inputs are being made too.
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    return np.asarray(session.run(None, {session.get_inputs()[0].name: tensor})[0])


def write_reference(model: Path, network: Network, size: Size, source: Path, reference: Path) -> None:
    """Saves an input, and what the model makes of it in fp32, as .npy files. Trained networks get pictures."""
    pixels = np.dstack([photo_like(size, seed) for seed in range(network.pictures)]) if network.file else noise(size)
    convention = convention_of(model)
    tensor = to_tensor(pixels, convention)
    result = run_in_fp32(model, tensor)
    np.save(source, pixels if network.pictures else tensor)
    np.save(reference, to_pixels(result, convention) if network.pictures else result)
