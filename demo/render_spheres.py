#!/usr/bin/env python3
"""Ray-trace the picture that `./dev demo` upscales: render_spheres.py OUTPUT.png"""

import sys

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[np.float64]  # One row, or one value, for each ray.

WIDTH, HEIGHT, SUPERSAMPLING = 480, 270, 3
EYE = np.array([0, 1.15, -6])
SUN = np.array([-0.64, 0.48, -0.6])

# Spheres resting on the floor: x, z, radius, linear colour, and the share of light that is mirrored head-on.
SPHERES = [
    (0.0, 0.6, 1.1, (0.5, 0.5, 0.55), 0.85),
    (-1.95, -0.3, 0.7, (0.85, 0.04, 0.03), 0.08),
    (1.85, -0.5, 0.6, (0.01, 0.35, 0.5), 0.08),
    (-0.75, -1.6, 0.28, (0.95, 0.55, 0.03), 0.1),
    (0.8, -1.8, 0.2, (0.15, 0.55, 0.06), 0.1),
    (3.9, 4.0, 0.9, (0.9, 0.25, 0.03), 0.08),
    (-3.1, 6.0, 0.9, (0.2, 0.07, 0.6), 0.08),
]
CENTRES = np.array([(x, radius, z) for x, z, radius, _, _ in SPHERES])
RADII, COLOURS, MIRRORING = (np.array(column) for column in list(zip(*SPHERES, strict=True))[2:])


def dot(first: Array, second: Array) -> Array:
    return np.asarray(np.einsum("...i,...i", first, second))[..., None]


def mix(first: Array, second: Array, share: Array) -> Array:
    return first + (second - first) * share


def sky(directions: Array) -> Array:
    height = np.abs(directions[:, 1:2])
    gradient = mix(np.array([0.08, 0.22, 0.6]), np.array([1.0, 0.68, 0.42]), np.exp(-9 * height))
    return mix(gradient, np.array(30), dot(directions, SUN).clip(0) ** 300)


def sphere_distances(origins: Array, directions: Array) -> Array:
    """How far each ray travels to each sphere; infinite where it misses."""
    along = directions @ CENTRES.T - dot(origins, directions)
    apart_squared = dot(origins, origins) - 2 * origins @ CENTRES.T + dot(CENTRES, CENTRES).T
    half_chord_squared = RADII**2 - apart_squared + along**2
    distances = along - np.sqrt(half_chord_squared.clip(0))
    return np.where((half_chord_squared > 0) & (distances > 1e-6), distances, np.inf)


def trace(origins: Array, directions: Array, bounces: int) -> Array:
    """The light that comes back along each ray."""
    light = sky(directions)
    to_spheres = sphere_distances(origins, directions)
    to_floor = np.where(directions[:, 1] < 0, origins[:, 1] / np.maximum(-directions[:, 1], 1e-9), np.inf)
    distances = np.minimum(to_floor, to_spheres.min(axis=1))
    hit = np.isfinite(distances)
    sphere, on_floor = to_spheres[hit].argmin(axis=1), (distances == to_floor)[hit, None]
    directions, distances = directions[hit], distances[hit, None]
    points = origins[hit] + directions * distances

    normals = np.where(on_floor, [0, 1, 0], (points - CENTRES[sphere]) / RADII[sphere, None])
    dark_tile = (np.floor(points @ [1, 0, 0.6]) + np.floor(points @ [-0.6, 0, 1]))[:, None] % 2
    colours = np.where(on_floor, np.where(dark_tile, [0.03, 0.04, 0.07], [0.85, 0.78, 0.68]), COLOURS[sphere])
    sunlit = np.isinf(sphere_distances(points, np.broadcast_to(SUN, points.shape))).all(axis=1, keepdims=True)
    surface = colours * (np.array([0.16, 0.2, 0.3]) + sunlit * dot(normals, SUN).clip(0) * [1.15, 1.0, 0.8])
    if bounces:
        facing = dot(directions, normals)
        mirrored = trace(points, directions - 2 * facing * normals, bounces - 1)
        head_on = np.where(on_floor, 0.1, MIRRORING[sphere, None])
        surface = mix(surface, mirrored, head_on + 0.6 * (1 - head_on) * (1 + facing) ** 5)
    light[hit] = mix(light[hit], surface, np.exp(-((distances / 32) ** 2)))
    return light


def render() -> Image.Image:
    width, height = WIDTH * SUPERSAMPLING, HEIGHT * SUPERSAMPLING
    rows, columns = np.indices((height, width)).reshape(2, -1)
    directions = np.stack([columns - width / 2, 0.43 * height - rows, np.full(rows.shape, 0.95 * width)], axis=1)
    directions /= np.sqrt(dot(directions, directions))
    light = np.vstack([trace(np.broadcast_to(EYE, band.shape), band, 3) for band in np.array_split(directions, HEIGHT)])
    pixels = (light.clip(0, 1) ** (1 / 2.2) * 255).round().astype(np.uint8).reshape(height, width, 3)
    return Image.fromarray(pixels).resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC)


if __name__ == "__main__":
    render().save(sys.argv[1])
