"""A character as its vertices' positions on each frame, in metres with Z up, and their playback.

Cloth is simulated on this, and impostors and crowds are made from it.
"""

from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import Mesh, Object, Scene

from ...errors import FootslipError
from ...jobs.bake_cache import digest
from ...motion import rotations as rot
from ...motion import signals
from ...motion.clip import Clip, Pose
from ...motion.rotations import Array
from ...slip.contacts.cycles import Cycle, close_loop
from ...stimuli.character.body import BodySource, anatomy_of, surface_of
from ...stimuli.cloth.fabric import MAX_SECONDS, NO_GARMENT, TRIANGLES, GarmentSettings
from ...stimuli.cloth.garments import garment_rest_pose, make_garment
from ...stimuli.settings import COLOURS, CharacterSettings
from .. import compat, keys, shading
from ..managed_objects import add_object
from ..sampling import triangles_of

POSE_RATE = 30  # poses a second
TOP = "footslip_top"  # an attribute of a mannequin's faces: whether a top would cover them


@dataclass(frozen=True, eq=False)
class AnimatedMesh:
    mesh: Mesh  # for its faces, UVs and materials
    points: Array  # (frames, vertices, 3)
    rest: Array  # (vertices, 3): a pose near the first, in which the garment fits


@dataclass(frozen=True, eq=False)
class Garment:
    pinned: AnimatedMesh  # as it would move if it were all pinned
    faces: list[list[int]]  # for the solver, which needs quads for shear
    pins: Array  # (vertices,): how firmly each is held, from 0 to 1


@dataclass(frozen=True, eq=False)
class SampledCharacter:
    body: list[AnimatedMesh]
    garments: dict[str, Garment]  # by detail; empty if it wears none
    fps: float
    key: str  # a digest of its shapes
    look: str  # differs if its materials do. Impostors are named by a digest of this text
    cycle: Cycle | None = None  # set if it is a loop in place

    @property
    def frames(self) -> int:
        return len(self.body[0].points)

    @property
    def body_points(self) -> Array:
        return np.concatenate([each.points for each in self.body], axis=1)

    @property
    def floor(self) -> float:
        """The height that its soles come down to, in metres."""
        soles = np.min([each.points[..., 2].min(axis=1) for each in self.body], axis=0)
        return float(np.quantile(soles, 0.2))

    def looped(self, cycle: Cycle) -> "SampledCharacter":
        """Close a character sampled at the cycle's times into a loop in place, on a floor at 0."""
        floor = self.floor * rot.UP

        def loop(source: AnimatedMesh) -> AnimatedMesh:
            points = close_loop(cycle.in_place(source.points - floor)).astype(np.float32)
            return AnimatedMesh(source.mesh, points, cycle.in_place(source.rest[None] - floor)[0])

        garments = {name: replace(g, pinned=loop(g.pinned)) for name, g in self.garments.items()}
        body = [loop(each) for each in self.body]
        key = digest(self.key, "loop")
        return replace(self, body=body, garments=garments, key=key, cycle=cycle)


def pose_times(start: float, seconds: float) -> Array:
    """(poses,) evenly spaced times, at least `POSE_RATE` a second, from `start` for `seconds`."""
    if seconds > MAX_SECONDS:
        raise FootslipError(f"cloth can be baked for at most {MAX_SECONDS} s; use a shorter part")
    seconds = max(seconds, 1 / POSE_RATE)
    return start + np.linspace(0, seconds, int(np.ceil(seconds * POSE_RATE - 1e-6)) + 1)


def played_at(clip: Clip, times: Array) -> Clip:
    """Its poses at these (poses,) seconds."""
    rows = np.minimum(times * clip.fps, len(clip) - 1)
    turns = rot.unit(signals.at_rows(rot.continuous(clip.rotations), rows))
    return replace(clip, rotations=turns, translations=signals.at_rows(clip.translations, rows))


def sample_mannequin(
    fit: BodySource, clip: Clip, times: Array, character: CharacterSettings, cloth: GarmentSettings
) -> SampledCharacter:
    """Fit a mannequin and its garment to one gait, and sample them at these times of a clip."""
    anatomy, played = anatomy_of(*fit), played_at(clip, times)
    rest_pose = garment_rest_pose(played[:1], anatomy)
    poses, size = (Pose(played), Pose(rest_pose)), fit[0].leg_length

    def rigid(held: list[tuple[int, Array]], faces: Array, colour: str, flat: bool) -> AnimatedMesh:
        points, rest = (np.concatenate([_in_world(p, *h) for h in held], axis=1) for p in poses)
        mesh = bpy.data.meshes.new("Footslip Figure")
        mesh.from_pydata(rest[0].tolist(), [], faces.tolist(), shade_flat=flat)
        mesh.materials.append(shading.body_material(COLOURS[colour]))
        return AnimatedMesh(mesh, points, rest[0])

    local, quads = surface_of(anatomy.parts, character.character)
    parts = [(part.joint, points) for part, points in zip(anatomy.parts, local, strict=True)]
    body, garments = rigid(parts, quads, character.colour, character.character == "boxes"), {}
    covered = np.repeat(anatomy.under_a_top(), len(quads) // len(parts))
    body.mesh.attributes.new(TOP, "BOOLEAN", "FACE").data.foreach_set("value", covered)
    for detail in TRIANGLES if cloth.garment != NO_GARMENT else ():
        made = make_garment(cloth.garment, detail, anatomy, rest_pose, character.character, size)
        triangles = made.quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
        shown = rigid([(made.joint, made.points)], triangles, cloth.garment_colour, False)
        garments[detail] = Garment(shown, made.quads.tolist(), made.pins)
    return build_character([body], garments, times, f"{character.colour} {cloth.garment_colour}")


def build_character(
    body: list[AnimatedMesh], garments: dict[str, Garment], times: Array, look: str
) -> SampledCharacter:
    fps, meshes = (len(times) - 1) / float(times[-1] - times[0]), [*body]
    meshes += [garment.pinned for garment in garments.values()]
    shapes = (values for p in meshes for values in (p.points, p.rest, triangles_of(p.mesh)))
    key = digest(round(fps, 6), *shapes, *(garment.pins for garment in garments.values()))
    return SampledCharacter(body, garments, fps, key, look)


def _in_world(pose: Pose, joint: int, points: Array) -> Array:
    turned = points @ rot.to_matrix(pose.rotation(joint)).swapaxes(1, 2)
    return (pose.position(joint)[:, None] + turned).astype(np.float32)


def edges_of(faces: list[list[int]]) -> Array:
    """(edges, 2): the vertex numbers of each edge of the faces, once."""
    pairs = [(face[k - 1], face[k]) for face in faces for k in range(len(face))]
    return np.unique(np.sort(pairs), axis=0)


def posed_copy(mesh: Mesh, points: Array) -> Mesh:
    """A copy of the mesh, with its vertices at these (vertices, 3) points."""
    copy = mesh.copy()
    copy.vertices.foreach_set("co", points.astype(np.float32).ravel())
    copy.update()
    return copy


def add_shape_keys(obj: Object, points: Array, first: float, last: float) -> None:
    """Play (poses, vertices, 3) between two scene frames, as shape keys that need no add-on."""
    for number, pose in enumerate(points.astype(np.float32)):
        key = obj.shape_key_add(name=str(number), from_mix=False)
        key.data.foreach_set("co", pose.ravel())
        key.interpolation = "KEY_LINEAR"
    poses = obj.data.shape_keys
    poses.use_relative = False
    compat.assign_action(poses, bpy.data.actions.new(obj.name))
    ends = np.array([[poses.key_blocks[k].frame] for k in (0, -1)])
    keys.write_keys(poses, "eval_time", np.array([first, last]), ends, "")


def add_animated_mesh(
    scene: Scene, source: AnimatedMesh, name: str, kind: str, span: Array
) -> Object:
    """Add an object that plays the mesh. `span` has the scene frames of its first and last pose."""
    obj = add_object(scene, name, posed_copy(source.mesh, source.points[0]), kind)
    add_shape_keys(obj, source.points, *span)
    return obj
