"""Draw a floor's lines as their mean over each pixel, so that far ones fade and do not speckle."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Image, NodeSocket

from ...stimuli.floors import FLOORS
from ...stimuli.framing import FIELD_OF_VIEW
from ..shading import Nodes

GRAZING = 1e-3  # the sine of the flattest angle at which the floor is taken to be seen


def mean_colour(nodes: Nodes, stage: str, boxes: Sequence[float] = (1,)) -> NodeSocket:
    """The colour of the stage's pattern, averaged as by `line_share`."""
    share, floor = line_share(nodes, stage, boxes), FLOORS[stage]
    return nodes.out("Mix", share, (*floor.base, 1), (*floor.mark, 1), data_type="RGBA")


def line_share(nodes: Nodes, stage: str, boxes: Sequence[float] = (1,)) -> NodeSocket:
    """How much the stage's lines or light squares cover, from 0 to 1, in the object's X and Y.

    The filter is the mean of `boxes` that are so many pixels wide.
    """
    floor, image = FLOORS[stage], _running_sum(stage)
    towards = nodes.add("NewGeometry").outputs["Incoming"]
    towards = nodes.out("VectorTransform", towards, convert_from="WORLD", convert_to="OBJECT")
    sight = nodes.vector("SCALE", towards, nodes.add("CameraData").outputs["View Distance"])
    *slant, height = nodes.add("SeparateXYZ", towards).outputs
    height = nodes.math("MAXIMUM", nodes.math("ABSOLUTE", height), GRAZING)
    # In tiles: a pixel's width at this distance, before the slant of the floor stretches it.
    pixel = nodes.math(
        "DIVIDE", FIELD_OF_VIEW / floor.tile, nodes.scene_value("render.resolution_y")
    )
    pixel = nodes.math("MULTIPLY", pixel, nodes.vector("LENGTH", sight))
    places = nodes.add("SeparateXYZ", nodes.add("TexCoord").outputs["Object"]).outputs

    def summed(middle: NodeSocket, width: NodeSocket, side: float) -> NodeSocket:
        at = nodes.out("CombineXYZ", nodes.math("MULTIPLY_ADD", width, side, middle), 0.5)
        return nodes.out("TexImage", at, image=image)

    def bare(place: NodeSocket, along: NodeSocket) -> NodeSocket:
        stretch = nodes.vector(
            "LENGTH", nodes.out("CombineXYZ", nodes.math("DIVIDE", along, height), 1)
        )
        footprint, left = nodes.math("MULTIPLY", pixel, stretch), 1 - floor.lines().mean()
        # The sum up to a texel's first edge is stored at that texel's middle.
        middle = nodes.math("MULTIPLY_ADD", place, 1 / floor.tile, 0.5 / floor.texels)
        for box in boxes:
            width = nodes.math("MAXIMUM", nodes.math("MULTIPLY", footprint, box), 1 / floor.texels)
            gain = nodes.math("SUBTRACT", summed(middle, width, 0.5), summed(middle, width, -0.5))
            left = nodes.math(
                "MULTIPLY_ADD", nodes.math("DIVIDE", gain, width), -1 / len(boxes), left
            )
        return left

    across, along = map(bare, places[:2], slant)
    if floor.line:
        return nodes.math("SUBTRACT", 1, nodes.math("MULTIPLY", across, along))
    return nodes.out("Mix", across, nodes.math("SUBTRACT", 1, along), along)  # where the two agree


def _running_sum(stage: str) -> Image:
    """One row: the integral of the lines, in tiles. Their mean is left out, so that it repeats."""
    name = f"Footslip {stage.title()} Sum"
    if not (image := bpy.data.images.get(name)):
        excess = (lines := FLOORS[stage].lines()) - lines.mean()
        sums = (np.cumsum(excess) - excess) / len(lines)
        image = bpy.data.images.new(name, len(lines), 1, float_buffer=True, is_data=True)
        image.use_half_precision = False
        pixels = np.column_stack([*[sums - sums.min()] * 3, np.ones(len(lines))])
        image.pixels.foreach_set(pixels.astype(np.float32).ravel())
        image.pack()
    return image
