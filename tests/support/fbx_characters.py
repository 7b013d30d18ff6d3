"""The generated walk, with slip, laid out as Mixamo, Unreal and MotionBuilder write FBX."""

import numpy as np

from footslip_addon.formats.cleaning import clean_capture
from footslip_addon.formats.load import open_captures
from footslip_addon.formats.save import save_changes
from footslip_addon.formats.settings import ImportSettings
from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import Pose
from footslip_addon.slip.clean.settings import CleanSettings

from .fbx import ORDERS, Builder
from .samples import slipping

UNREAL_LEG = {"UpLeg": "thigh", "Leg": "calf", "Foot": "foot", "ToeBase": "ball", "Heel": "heel"}
UNREAL_NAMES = {"Hips": "pelvis"} | {
    side + part: f"{name}_{side[0].lower()}"
    for side in ("Left", "Right")
    for part, name in UNREAL_LEG.items()
}
Y_UP = rot.from_rotvec(np.array([-np.pi / 2, 0, 0]))


def source():
    """At 30 frames a second."""
    return slipping(seconds=3, fps=30).clip


def _degrees(q, order="XYZ"):
    """About X, Y and Z. The order's first axis is turned about first."""
    axes = tuple(map("XYZ".index, reversed(order)))
    angles = np.unwrap(rot.to_euler(np.atleast_2d(q), axes), axis=0)
    return np.degrees(angles)[:, np.argsort(axes)]


def _bones(turn, rename):
    """By name: the parent, and world positions in cm and rotations, the rest pose first."""
    clip, bones = source(), {}
    pose, skeleton = Pose(clip), clip.skeleton
    for j, (name, parent) in enumerate(zip(skeleton.names, skeleton.parents, strict=True)):
        places = 100 * rot.rotate(turn, np.vstack([skeleton.rest_positions()[j], pose.position(j)]))
        turns = rot.rebase(np.vstack([rot.IDENTITY, pose.rotation(j)]), turn)
        bones[rename(name)] = rename(skeleton.names[parent]) if parent >= 0 else None, places, turns
    return bones


def _add_bones(builder, bones, layer, pre_rotations, flags):
    """Each has axes of its own. Only channels that move are keyed."""
    random, models, worlds, bound = np.random.default_rng(3), {None: 0}, {}, {}
    seconds = np.arange(len(source())) / 30
    for name, (parent, places, turns) in bones.items():
        axes = rot.unit(random.normal(size=4)) if parent else rot.IDENTITY
        worlds[name] = places, rot.multiply(turns, axes)
        origin, above = worlds.get(parent, (0, rot.IDENTITY))
        moves = rot.unrotate(above, places - origin)
        local = rot.multiply(rot.inverse(above), worlds[name][1])
        pre = local[0] if pre_rotations else rot.IDENTITY
        angles = _degrees(rot.multiply(rot.inverse(pre), local))
        properties = {"Lcl Translation": moves[0], "Lcl Rotation": angles[0], "InheritType": 1}
        properties |= {"PreRotation": _degrees(pre)[0], "RotationActive": 1}
        subtype = "Root" if name == "root" else "LimbNode"
        models[name] = model = builder.model(name, models[parent], properties, subtype)
        for channel, values in (("Lcl Translation", moves), ("Lcl Rotation", angles)):
            if np.ptp(values, axis=0).max() > 1e-6:
                builder.animate(layer, model, channel, seconds, values[1:], flags)
        if name != "root":
            bound[model] = np.eye(4)
            bound[model][:3] = np.column_stack([rot.to_matrix(worlds[name][1][0]), places[0]])
    builder.skin(bound)


def mixamo(version=7700):
    builder = Builder(version)
    builder.take("Take 001", 0, 10 / 3)
    _, layer = builder.take("mixamo.com", 0, (len(source()) - 1) / 30)
    _add_bones(builder, _bones(Y_UP, lambda name: f"mixamorig7:{name}"), layer, True, 0x2108)
    return builder


def unreal(version=7300):
    builder = Builder(version, UpAxis=2, FrontAxis=1, FrontAxisSign=-1)
    body = _bones(rot.IDENTITY, lambda name: UNREAL_NAMES.get(name, name))
    _, hips, turns = body["pelvis"]
    root = hips * (0, 1, 0), np.tile(rot.IDENTITY, (len(hips), 1))
    bones = {"root": (None, *root)} | body | {"pelvis": ("root", hips, turns)}
    bones["ik_foot_root"] = ("root", *root)
    for side in "lr":
        (_, hip, turns), (_, knee, _) = body[f"thigh_{side}"], body[f"calf_{side}"]
        bones[f"thigh_twist_01_{side}"] = f"thigh_{side}", (hip + knee) / 2, turns
        bones[f"ik_foot_{side}"] = ("ik_foot_root", *body[f"foot_{side}"][1:])
    _add_bones(
        builder, bones, builder.take("Unreal Take", 0, (len(hips) - 2) / 30)[1], False, 0x104
    )
    return builder


def motionbuilder(version=7500):
    """Two takes of cubic keys, with a layer of corrections, a static placement and a prop.

    Each joint has its own rotation order, pre- and post-rotations, and a pivot.
    """
    builder, random = Builder(version), np.random.default_rng(4)
    bones, seconds = _bones(Y_UP, lambda name: f"Actor:{name}"), np.arange(len(source())) / 30
    spans = {"walk": slice(0, None), "walk_end": slice(30, None)}
    takes = {name: builder.take(name, *seconds[span][[0, -1]]) for name, span in spans.items()}
    uppers = {name: builder.layer(stack, "AnimLayer1") for name, (stack, _) in takes.items()}
    models = {None: builder.model("Actor:Reference", subtype="Null")}
    worlds, pivots = {None: (0, rot.IDENTITY)}, {None: 0}
    for name, (parent, places, turns) in bones.items():
        worlds[name] = places, rot.multiply(turns, rot.unit(random.normal(size=4)))
        pivots[name], post = random.normal(size=3), rot.unit(random.normal(size=4))
        origin, above = worlds[parent]
        moves = rot.unrotate(above, places - origin) + pivots[parent] - pivots[name]
        local = rot.multiply(rot.inverse(above), worlds[name][1])
        pre, order = rot.multiply(local[0], post), int(random.integers(6))
        own = rot.multiply(rot.inverse(pre), rot.multiply(local, post))
        angles = _degrees(own, ORDERS[order])
        properties = {"Lcl Translation": moves[0], "RotationPivot": pivots[name]}
        properties |= {"PreRotation": _degrees(pre)[0], "PostRotation": _degrees(post)[0]}
        properties |= {"RotationActive": 1, "RotationOrder": order, "InheritType": 1}
        models[name] = model = builder.model(name, models[parent], properties)
        for take, span in spans.items():
            times, base = seconds[span][::2], takes[take][1]
            builder.animate(base, model, "Lcl Rotation", times, angles[1:][span][::2], 0x2108)
            if not parent:
                builder.animate(base, model, "Lcl Translation", times, moves[1:][span][::2], 0x2108)
    prop = builder.model("Prop", subtype="Null")
    for take, span in spans.items():
        ends, turn = seconds[span][[0, -1]], np.array([[0, 0, 0], [1, 3, 2.0]])
        builder.animate(takes[take][1], prop, "Lcl Translation", ends, 10 * turn)
        builder.node(takes[take][1], models[None], "Lcl Translation", {}, {"X": 50.0})
        for name in ("Actor:Hips", "Actor:Head"):
            builder.animate(uppers[take], models[name], "Lcl Rotation", ends, turn)
    return builder


def clean_file(path, out, **options):
    """Clean every clip. Returns each one's capture and result."""
    captures, settings = open_captures(path, ImportSettings()), CleanSettings(**options)
    pairs = [(c, clean_capture(c, settings)) for c in map(captures.capture, captures.chosen)]
    changes = [c.changed_to(c.clip.ending_with(result.gait.clip)) for c, result in pairs]
    save_changes(captures.file, changes, out)
    return pairs
