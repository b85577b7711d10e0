"""Pictures to train the built-in upscaler on: free photographs, dead leaves, and line drawings with text."""

import functools
import string
from pathlib import Path

import numpy as np
import skimage
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont, ImageOps

SIDE = 256
CANVAS = 3 * SIDE  # Pillow draws without antialiasing, so drawings are made large and reduced.

# File: (weight, largest scale). README.md has the credits. JPEG files are reduced, to hide their blocks.
PHOTOGRAPHS = {
    "coffee.png": (8, 1.0),
    "camera.png": (4, 1.0),
    "rocket.jpg": (2, 0.75),
    "ihc.png": (1, 0.8),
    "brick.png": (1, 1.0),
    "grass.png": (2, 1.0),
    "gravel.png": (2, 1.0),
    "coins.png": (1, 1.0),
    "hubble_deep_field.jpg": (1, 0.6),
    "retina.jpg": (1, 0.4),
}

# Filter: weight. The network is not told which one halved a picture.
DOWNSCALERS = {
    Image.Resampling.BICUBIC: 4,
    Image.Resampling.LANCZOS: 2,
    Image.Resampling.BOX: 2,
    Image.Resampling.BILINEAR: 1,
}


@functools.cache
def sample(name: str) -> Image.Image:
    """One of the pictures that are installed with scikit-image."""
    return Image.open(Path(skimage.__file__).parent / "data" / name).convert("RGB")


def weighted_index(rng: np.random.Generator, weights: list[int]) -> int:
    return int(rng.choice(len(weights), p=np.divide(weights, sum(weights))))


def colour(rng: np.random.Generator, low: int = 0, high: int = 256) -> tuple[int, ...]:
    return tuple(rng.integers(low, high, 3).tolist())


def photograph(rng: np.random.Generator) -> Image.Image:
    """A square of a photograph at a random scale, at times in false colours."""
    name = list(PHOTOGRAPHS)[weighted_index(rng, [weight for weight, _ in PHOTOGRAPHS.values()])]
    picture = sample(name)
    side = min(round(SIDE / PHOTOGRAPHS[name][1] * max(1.0, rng.uniform(0.6, 1.8))), *picture.size)
    left, top = (int(rng.integers(extent - side + 1)) for extent in picture.size)
    picture = picture.crop((left, top, left + side, top + side)).resize((SIDE, SIDE), Image.Resampling.LANCZOS)
    if rng.random() < 0.3:
        return ImageOps.colorize(picture.convert("L"), colour(rng, 0, 80), colour(rng, 140, 256))
    return picture


def reduced(rng: np.random.Generator, canvas: Image.Image) -> Image.Image:
    """The canvas as a lens of random sharpness would see it."""
    picture = canvas.resize((SIDE, SIDE), Image.Resampling.HAMMING)
    return picture.filter(ImageFilter.GaussianBlur(max(0.0, rng.uniform(-0.5, 0.9))))


def dead_leaves(rng: np.random.Generator) -> Image.Image:
    """Overlapping shapes whose sizes follow a power law, which gives them the statistics of natural edges."""
    palette = np.asarray(photograph(rng)).reshape(-1, 3)
    canvas = Image.new("RGB", (CANVAS, CANVAS), colour(rng))
    draw = ImageDraw.Draw(canvas)
    count = 1500
    radii = np.minimum(rng.uniform(5, 16) / np.sqrt(1 - rng.random(count)), CANVAS / 3)
    colours = (rng.choice(palette, count) + rng.normal(0, rng.uniform(0, 25), (count, 3))).clip(0, 255).astype(int)
    for (x, y), radius, fill in zip(rng.uniform(0, CANVAS, (count, 2)), radii, colours.tolist(), strict=True):
        if rng.random() < 0.5:
            draw.ellipse((x - radius, y - radius, x + radius, y + radius), tuple(fill))
        else:
            draw.polygon(rng.normal((x, y), radius, (3, 2)).ravel().tolist(), tuple(fill))
    leaves = reduced(rng, canvas)
    return Image.blend(leaves, ImageChops.overlay(leaves, photograph(rng)), rng.uniform(0, 0.6))


def drawing(rng: np.random.Generator) -> Image.Image:
    """Lines, outlines and text, on a flat colour or a blurred photograph."""
    canvas = Image.new("RGB", (CANVAS, CANVAS), colour(rng))
    if rng.random() < 0.5:
        canvas = photograph(rng).reduce(8).resize(canvas.size)
    draw = ImageDraw.Draw(canvas)
    for _ in range(10):
        for shape in draw.ellipse, draw.rectangle:
            corners = np.sort(rng.integers(0, CANVAS, (2, 2)), axis=0).ravel().tolist()
            shape(corners, outline=colour(rng), width=int(rng.integers(2, 14)))
        draw.line(rng.uniform(0, CANVAS, 8).tolist(), colour(rng), int(rng.integers(2, 10)))
        words = "".join(rng.choice(list(string.ascii_letters + string.digits + " " * 10), 16))
        font = ImageFont.load_default(int(rng.integers(36, 130)))
        draw.text((rng.uniform(-100, CANVAS / 2), rng.uniform(0, CANVAS)), words, colour(rng), font)
    return reduced(rng, canvas)


def training_pair(seed: int) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """A picture halved, and the picture itself, as rows of RGB pixels."""
    rng = np.random.default_rng(seed)
    picture = (photograph, dead_leaves, drawing)[weighted_index(rng, [6, 3, 1])](rng).rotate(90 * int(rng.integers(4)))
    if rng.random() < 0.5:
        picture = ImageOps.mirror(picture)
    downscaler = list(DOWNSCALERS)[weighted_index(rng, list(DOWNSCALERS.values()))]
    return np.asarray(picture.resize((SIDE // 2, SIDE // 2), downscaler)), np.asarray(picture)
