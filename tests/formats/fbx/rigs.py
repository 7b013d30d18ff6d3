"""Small rigs, and the transform as Autodesk's manual defines it."""

import numpy as np

from footslip_addon.formats.fbx.file import open_file
from footslip_addon.formats.motion_file import Change
from footslip_addon.formats.settings import ImportSettings
from footslip_addon.formats.space import Space
from footslip_addon.motion.clip import Pose

from ...support.fbx import ORDERS, Builder

T, R, S = "Lcl Translation", "Lcl Rotation", "Lcl Scaling"


def read(path):
    return open_file(path, ImportSettings())


def positions(path, index=0):
    return Pose(read(path).read(index).clip).positions()


def write(file, clips, path, only=False):
    """`clips` are by number, in the file's own units."""
    return file.write([Change(k, clip, Space()) for k, clip in clips.items()], path, only)


def stick(stop=1, **settings):
    """A builder with two bones and a take, the upper bone, and the take's stack and layer."""
    builder = Builder(**settings)
    top = builder.model("top")
    builder.model("end", top, {T: (0, 1, 0)})
    return builder, top, *builder.take("one", 0, stop)


def _turn(degrees, order="XYZ"):
    whole = np.eye(4)
    for axis in map("XYZ".index, order):
        turn, a, b = np.eye(4), (axis + 1) % 3, (axis + 2) % 3
        cos, sin = np.cos(np.radians(degrees[axis])), np.sin(np.radians(degrees[axis]))
        turn[a, a], turn[a, b], turn[b, a], turn[b, b] = cos, -sin, sin, cos
        whole = turn @ whole
    return whole


def _move(vector):
    matrix = np.eye(4)
    matrix[:3, 3] = vector
    return matrix


def pivots_of(chain):
    """(models, 3): the rotation pivots of a chain of models' properties, in the world."""
    world, turned, last_scale, points = np.eye(4), np.eye(4), np.eye(4), []
    for own in chain:
        turn, scale = _turn(own[R]), np.diag([*own[S], 1])
        if own["RotationActive"]:
            turn = _turn(own[R], ORDERS[own["RotationOrder"]])
            turn = _turn(own["PreRotation"]) @ turn @ _turn(own["PostRotation"]).T
        pivot, centre = _move(own["RotationPivot"]), _move(own["ScalingPivot"])
        local = _move(own[T] + own["RotationOffset"]) @ pivot @ turn @ np.linalg.inv(pivot)
        local = local @ _move(own["ScalingOffset"]) @ centre @ scale @ np.linalg.inv(centre)
        point = world @ local @ [*own["RotationPivot"], 1]
        above = turned.T @ _move(-world[:3, 3]) @ world
        middle = (turn @ above, above @ turn, turn @ above @ np.linalg.inv(last_scale))
        world = (
            _move(point[:3]) @ turned @ middle[own["InheritType"]] @ scale @ np.linalg.inv(pivot)
        )
        turned, last_scale = turned @ turn, scale
        points.append(point[:3])
    return np.array(points)


def random_chain(seed, frames=6):
    """A builder whose five bones use every part of the transform, and their true positions."""
    random, builder = np.random.default_rng(seed), Builder((7100, 7400, 7500, 7700)[seed % 4])
    layer, model, chain = builder.take("one", 0, (frames - 1) / 30)[1], 0, []
    for k in range(5):
        own = {
            a + b: random.normal(size=3)
            for a in ("Rotation", "Scaling")
            for b in ("Pivot", "Offset")
        }
        own |= {name: random.uniform(-180, 180, 3) for name in ("PreRotation", "PostRotation")}
        own |= {
            "RotationOrder": int(random.integers(6)),
            "RotationActive": int(random.random() < 0.8),
        }
        own["InheritType"] = int(random.integers(3))
        model = builder.model(f"bone {k}", model, own)
        keys = {T: (-5, 5), R: (-180, 180), S: (0.7, 1.4)}
        keys = {name: random.uniform(*limits, (frames, 3)) for name, limits in keys.items()}
        for name, values in keys.items():
            builder.animate(layer, model, name, np.arange(frames) / 30, values)
        chain.append([own | {name: v[f] for name, v in keys.items()} for f in range(frames)])
    return builder, np.array([pivots_of(frame) for frame in zip(*chain, strict=True)])
