"""What an imported armature remembers of its file, so that it can be exported in the same form."""

import json
from dataclasses import asdict, dataclass

from bpy.types import Armature

from ...formats.bvh.file import BvhJoint, hierarchy_text
from ...formats.bvh.reader import parse_hierarchy
from ...formats.space import Space

KEY = "footslip_origin"
VERSION = 1


@dataclass(frozen=True)
class BvhOrigin:
    joints: list[BvhJoint]
    bones: list[str]  # each joint's bone; Blender shortens long names and numbers repeated ones
    frame_time: float
    space: Space

    def store(self, armature: Armature) -> None:
        stored = {
            "version": VERSION,
            "hierarchy": hierarchy_text(self.joints),
            "bones": self.bones,
            "frame_time": self.frame_time,
            "space": asdict(self.space),
        }
        armature[KEY] = json.dumps(stored)


def load_origin(armature: Armature) -> BvhOrigin | None:
    """None if the armature came from elsewhere, or its bones were renamed or rearranged."""
    stored = json.loads(armature.get(KEY, "{}"))
    if stored.get("version") != VERSION:
        return None
    joints, bones = parse_hierarchy(stored["hierarchy"]), stored["bones"]
    parents = [bones[joint.parent] if joint.parent >= 0 else None for joint in joints]
    actual = {bone.name: bone.parent and bone.parent.name for bone in armature.bones}
    if actual != dict(zip(bones, parents, strict=True)):
        return None
    return BvhOrigin(joints, bones, stored["frame_time"], Space(**stored["space"]))
