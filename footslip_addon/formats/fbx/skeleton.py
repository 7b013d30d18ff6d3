"""Which of a file's models are joints, and the pose in which they were bound to a skin."""

from collections.abc import Sequence

import numpy as np

from ...motion.rotations import Array
from ..motion_file import MAX_VALUE, NoMotionError
from ..nodes import NodeTree
from .records import Record
from .rig import Rig
from .scene import Object, Scene
from .takes import Take

BONES = ("LimbNode", "Limb", "Root")
LEAST_NULLS = 7  # a pelvis, and two legs of three joints


def hierarchy(scene: Scene) -> tuple[list[Object], list[int]]:
    """All the models, and the number of each one's parent."""
    models = scene.all("Model")
    numbers = {model: k for k, model in enumerate(models)}
    parents = [
        next(
            (numbers[link.parent] for link in m.up if link.parent in numbers and not link.property),
            -1,
        )
        for m in models
    ]
    return models, parents


def find_rig(scene: Scene) -> Rig:
    models, parents = hierarchy(scene)
    bound = {model for cluster in clusters(scene) for model in cluster.children("Model")}
    joints = {k for k, model in enumerate(models) if model.subtype in BONES or model in bound}
    if not (joints := joints or _nulls(models, parents)):
        raise NoMotionError("the file has no skeleton: no bones, skin or hierarchy of nulls")
    names = [model.name for model in models]
    above = set(NodeTree(names, parents, joints).nodes) - joints
    joints |= {k for k in above if names[k].rpartition(":")[2].lower() == "root"}
    for stack in scene.all("AnimationStack"):
        take = Take(scene, stack)
        joints |= {k for k in above - joints if any(c.varies for c in take.curves_of([models[k]]))}
    return Rig(NodeTree(names, parents, joints), models)


def _nulls(models: Sequence[Object], parents: Sequence[int]) -> set[int]:
    """Those in a hierarchy that is deep enough to have legs."""
    nulls = {k for k, model in enumerate(models) if model.subtype == "Null"}
    deep = nulls
    for _ in range(3):
        deep = {k for k in nulls if parents[k] in deep}
    linked = {each for k in nulls if parents[k] in nulls for each in (k, parents[k])}
    return linked if len(deep) > 1 and len(linked) >= LEAST_NULLS else set()


def clusters(scene: Scene) -> list[Object]:
    """Each ties part of a skin to one model."""
    return [each for each in scene.all("Deformer") if each.subtype == "Cluster"]


def bind_pose(scene: Scene) -> dict[Object, Array]:
    """Models' (4, 4) world matrices. A skin's own are preferred to those of a listed pose."""
    records: dict[Object | None, Record | None] = {}
    for pose in scene.all("Pose"):
        for entry in pose.record.all("PoseNode") if pose.subtype == "BindPose" else ():
            records[scene.objects.get(entry.value_of("Node"))] = entry.find("Matrix")
    for cluster in clusters(scene):
        if record := cluster.record.find("TransformLink"):
            records |= dict.fromkeys(cluster.children("Model"), record)
    arrays = {model: record.array(16) for model, record in records.items() if model and record}
    return {
        model: array.astype(float).reshape(4, 4).T
        for model, array in arrays.items()
        if len(array) == 16 and (np.abs(array) < MAX_VALUE).all()
    }
