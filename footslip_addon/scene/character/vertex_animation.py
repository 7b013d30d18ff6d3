"""A character as the places of its vertices on each frame, in metres. Cloth is simulated on this,
and impostors and crowds are made from it."""

from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import Mesh

from ...errors import FootslipError
from ...jobs.bake_cache import digest
from ...motion import rotations as rot
from ...motion import signals
from ...motion.clip import Clip, Pose
from ...motion.rotations import Array
from ...slip.contacts.cycles import Cycle, close_loop
from ...slip.contacts.gait import Gait
from ...slip.contacts.ground import Ground
from ...stimuli.character.body import anatomy_of, surface_of
from ...stimuli.cloth.fabric import DETAILS, LONGEST, NO_GARMENT, GarmentSettings
from ...stimuli.cloth.garments import cut, fitting_pose
from ...stimuli.settings import COLOURS, CharacterSettings
from .. import shading
from ..sampling import triangles_of

RATE = 30  # poses a second


@dataclass(frozen=True, eq=False)
class AnimatedMesh:
    mesh: Mesh  # for its faces, UVs and materials
    points: Array  # (frames, vertices, 3)
    rest: Array  # (vertices, 3): a pose near the first, in which the garment fits


@dataclass(frozen=True, eq=False)
class Garment:
    piece: AnimatedMesh  # as it would move if it were all pinned
    faces: list[list[int]]  # for the solver, which needs quads for shear
    pins: Array


@dataclass(frozen=True, eq=False)
class SampledCharacter:
    body: list[AnimatedMesh]
    garments: dict[str, Garment]  # by detail; empty if it wears none
    fps: float
    key: str  # differs if its shapes do
    look: str  # and this if its materials do
    cycle: Cycle | None = None  # if it is one, in place

    @property
    def frames(self) -> int:
        return len(self.body[0].points)

    @property
    def body_points(self) -> Array:
        return np.concatenate([piece.points for piece in self.body], axis=1)

    @property
    def floor(self) -> float:
        """The height that its soles come down to."""
        soles = np.min([piece.points[..., 2].min(axis=1) for piece in self.body], axis=0)
        return float(np.quantile(soles, 0.2))

    def looped(self, cycle: Cycle) -> "SampledCharacter":
        """From a model taken at the cycle's times. It is set down on the floor."""
        floor = self.floor * rot.UP

        def loop(piece: AnimatedMesh) -> AnimatedMesh:
            points = close_loop(cycle.in_place(piece.points - floor)).astype(np.float32)
            return AnimatedMesh(piece.mesh, points, cycle.in_place(piece.rest[None] - floor)[0])

        garments = {name: replace(g, piece=loop(g.piece)) for name, g in self.garments.items()}
        body = [loop(piece) for piece in self.body]
        return replace(
            self, body=body, garments=garments, key=digest(self.key, "loop"), cycle=cycle
        )


def times_over(start: float, seconds: float) -> Array:
    """Poses that reach from `start` to the end of so many seconds."""
    if seconds > LONGEST:
        raise FootslipError(f"cloth can be baked for at most {LONGEST} s; use a shorter part")
    seconds = max(seconds, 1 / RATE)
    return start + np.linspace(0, seconds, int(np.ceil(seconds * RATE - 1e-6)) + 1)


def sample_mannequin(
    fitted_to: tuple[Gait, Ground],
    clip: Clip,
    times: Array,
    character: CharacterSettings,
    cloth: GarmentSettings,
) -> SampledCharacter:
    """The mannequin of one gait, as it plays these times of a clip."""
    anatomy, rows = anatomy_of(*fitted_to), np.minimum(times * clip.fps, len(clip) - 1)
    turns = rot.unit(signals.at_rows(rot.continuous(clip.rotations), rows))
    played = replace(clip, rotations=turns, translations=signals.at_rows(clip.translations, rows))
    fitting = fitting_pose(played[:1], anatomy)
    poses = Pose(played), Pose(fitting)

    def piece(
        held: list[tuple[int, Array]], faces: Array, colour: str, smooth: bool
    ) -> AnimatedMesh:
        points, rest = (np.concatenate([_carried(p, *h) for h in held], axis=1) for p in poses)
        mesh = bpy.data.meshes.new("Footslip Figure")
        mesh.from_pydata(rest[0].tolist(), [], faces.tolist(), shade_flat=not smooth)
        mesh.materials.append(shading.skin(COLOURS[colour]))
        return AnimatedMesh(mesh, points, rest[0])

    own, quads = surface_of(anatomy.parts, character.character)
    parts = [(part.joint, points) for part, points in zip(anatomy.parts, own, strict=True)]
    body, garments = piece(parts, quads, character.colour, character.character != "boxes"), {}
    for detail in DETAILS if cloth.garment != NO_GARMENT else ():
        size = fitted_to[0].leg_length
        pattern = cut(cloth.garment, detail, anatomy, fitting, character.character, size)
        triangles = pattern.quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
        shown = piece([(pattern.joint, pattern.points)], triangles, cloth.garment_colour, True)
        garments[detail] = Garment(shown, pattern.quads.tolist(), pattern.pins)
    return model_of([body], garments, times, f"{character.colour} {cloth.garment_colour}")


def model_of(
    body: list[AnimatedMesh], garments: dict[str, Garment], times: Array, look: str
) -> SampledCharacter:
    fps, pieces = (len(times) - 1) / float(times[-1] - times[0]), [*body]
    pieces += [garment.piece for garment in garments.values()]
    shapes = (values for p in pieces for values in (p.points, p.rest, triangles_of(p.mesh)))
    key = digest(round(fps, 6), *shapes, *(garment.pins for garment in garments.values()))
    return SampledCharacter(body, garments, fps, key, look)


def _carried(pose: Pose, joint: int, points: Array) -> Array:
    turned = points @ rot.to_matrix(pose.rotation(joint)).swapaxes(1, 2)
    return (pose.position(joint)[:, None] + turned).astype(np.float32)


def edges_of(faces: list[list[int]]) -> Array:
    pairs = [(face[k - 1], face[k]) for face in faces for k in range(len(face))]
    return np.unique(np.sort(pairs), axis=0)


def posed(mesh: Mesh, points: Array) -> Mesh:
    """A copy, with its vertices there."""
    copy = mesh.copy()
    copy.vertices.foreach_set("co", points.astype(np.float32).ravel())
    copy.update()
    return copy
