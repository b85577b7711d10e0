"""The quality of the model that runs when none is named."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from program import decibels, load, run


def gain_over_bicubic(picture, downscaler):
    small = picture.resize((picture.width // 2, picture.height // 2), downscaler)
    small.save("small.png")
    run("small.png", "-o", "big.png")
    bicubic = np.asarray(small.resize(picture.size, Image.BICUBIC))
    return decibels(load("big.png"), np.asarray(picture)) - decibels(bicubic, np.asarray(picture))


def test_it_beats_bicubic_by_a_decibel_on_a_photograph_kept_out_of_training(corpus):
    photograph = Image.open(corpus / "images/photos/chelsea.png").convert("RGB").crop((0, 0, 450, 300))
    assert gain_over_bicubic(photograph, Image.BICUBIC) >= 1


@pytest.mark.parametrize("downscaler", ["BICUBIC", "LANCZOS", "BOX", "BILINEAR"])
def test_it_beats_bicubic_by_a_decibel_on_a_drawing_however_that_was_halved(downscaler):
    canvas = Image.new("RGB", (384, 384), "ivory")
    draw = ImageDraw.Draw(canvas)
    draw.regular_polygon((190, 170, 150), 5, rotation=10, fill="teal")
    draw.ellipse((30, 40, 230, 210), fill="orange", outline="maroon", width=10)
    draw.text((20, 270), "inframe", fill="navy", font_size=96)
    assert gain_over_bicubic(canvas.reduce(4), Image.Resampling[downscaler]) >= 1


@pytest.mark.parametrize("size", [(1, 1), (13, 6)])
def test_a_flat_colour_stays_the_same_up_to_the_edges(size):
    Image.new("RGB", size, (250, 90, 3)).save("small.png")
    run("small.png", "-o", "big.png")
    assert np.array_equal(load("big.png"), np.full((2 * size[1], 2 * size[0], 3), (250, 90, 3)))
