"""Split a panorama's light into a soft sky and one sun, which render with little noise."""

from dataclasses import dataclass

import numpy as np

from ..errors import FootslipError
from ..motion import rotations as rot
from ..motion.rotations import Array

ROWS = 32  # of the sky
BRIGHTEST = 3.0  # times the mean; any light over that goes to the sun
LEAST_SUN, SUN_ZENITH = 0.7, np.radians(36)  # a share of the light that the sky puts on the ground
EXPOSURE = 1.1  # the brightness of a white surface that faces the most light
ALBEDOS = (0.2, 0.5)  # between which both lines and shadows show on the ground
LUMINANCE = np.array([0.2126, 0.7152, 0.0722])


@dataclass(frozen=True, eq=False)
class PanoramaLight:
    """Colours are linear. Only `ground` is not to be multiplied by `strength`."""

    sky: Array  # (rows, columns, 3), laid out as the panorama is
    sun: Array  # (3,) the colour of a white surface that faces it
    direction: Array  # (3,) towards the sun
    ground: Array  # (3,) the albedo that looks like the picture's own ground in this light
    strength: float


def split_light(pixels: Array) -> PanoramaLight:
    """Of (rows from the bottom, columns, 3) in Blender's equirectangular projection."""
    whole = _shrunk(pixels)
    ways, areas = _texels(*whole.shape[:2])

    def lit(picture: Array, normals: Array) -> Array:
        """(..., 3): the colour of white surfaces with these (..., 3) normals."""
        weights = np.maximum(normals @ ways.T, 0) * areas
        return weights @ picture.reshape(-1, 3) / weights.sum(axis=-1, keepdims=True)

    if not lit(whole, rot.UP) @ LUMINANCE > 0:
        raise FootslipError("no light comes from above its horizon")
    luminance = whole @ LUMINANCE
    limit = BRIGHTEST * np.average(luminance.ravel(), weights=areas)
    sky = whole * (limit / np.maximum(luminance, limit))[..., None]
    excess = (whole - sky).reshape(-1, 3) * (areas * (ways[:, 2] > 0) / np.pi)[:, None]
    rays = ways.T @ excess  # for each channel, a vector towards the sun

    # An overcast sky or a room would leave no shadow that shows where a foot is planted.
    overhead = lit(sky, rot.UP)
    lacking = max(LEAST_SUN - (rays[2] @ LUMINANCE) / (overhead @ LUMINANCE), 0)
    x, y, _ = ways.T @ (luminance.ravel() * areas)
    side = np.array([np.cos(bearing := np.arctan2(y, x)), np.sin(bearing), 0])
    rays += np.outer(rot.UP + np.tan(SUN_ZENITH) * side, lacking * overhead)
    direction = rot.unit(rays @ LUMINANCE)
    sun = np.maximum(direction @ rays, 0)

    normals = rot.unit(direction + np.linspace(0, 4, 9)[:, None] * rot.UP)
    brightest = (lit(sky, normals) + np.outer(normals @ direction, sun)) @ LUMINANCE
    least = 1e-3 * overhead @ LUMINANCE
    ground = (lit(whole, -rot.UP) + least) / (overhead + direction[2] * sun + least)
    ground *= np.clip(ground @ LUMINANCE, *ALBEDOS) / (ground @ LUMINANCE)
    return PanoramaLight(sky, sun, direction, np.minimum(ground, 0.9), EXPOSURE / brightest.max())


def _shrunk(pixels: Array) -> Array:
    """The means of blocks, in at most `ROWS` rows."""
    for axis, most in enumerate((ROWS, 2 * ROWS)):
        blocks = np.array_split(pixels, min(most, pixels.shape[axis]), axis)
        pixels = np.stack([block.mean(axis, dtype=float) for block in blocks], axis)
    return pixels


def _texels(rows: int, columns: int) -> tuple[Array, Array]:
    """The (texels, 3) direction of each, and its solid angle."""
    elevation = np.pi * ((np.arange(rows).repeat(columns) + 0.5) / rows - 0.5)
    bearing = 2 * np.pi * (0.5 - (np.tile(np.arange(columns), rows) + 0.5) / columns)
    level = np.cos(elevation)
    ways = np.column_stack([level * np.cos(bearing), level * np.sin(bearing), np.sin(elevation)])
    return ways, 4 * np.pi * level / level.sum()
