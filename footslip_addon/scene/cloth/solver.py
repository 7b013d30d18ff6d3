"""Run Blender's cloth solver, in a scene of its own."""

from collections.abc import Generator
from dataclasses import dataclass
from functools import cached_property

import bpy
import numpy as np
from bpy.types import Object

from ...motion import rotations as rot
from ...motion import signals
from ...motion.rotations import Array
from ...stimuli.cloth.fabric import Fabric
from .. import compat
from ..character.shape_keys import bare_mesh, play
from ..character.vertex_animation import Garment, SampledCharacter, edges_of
from ..sampling import local_vertices, sampler, triangles_of

EDGE = 0.022  # metres; the mesh for which a fabric's values are stated
TRUE_RATE = np.sqrt(1000)  # frames a second at which the solver's gravity is the Earth's
DRESSING, SETTLING = 0.4, 0.6  # seconds of pre-roll: into the first pose, and then holding it
WARMING = 0.8  # seconds for which a loop is played before any of it is kept
GAP = 0.004  # metres that the body and the cloth each keep clear
AIR = 0.5  # its viscosity
STEPS, STEADYING = 9, 1.05  # a frame at least, and more for the root of the bending


@dataclass(frozen=True, eq=False)
class SolverInput:
    """All that the solver is given. The frames before `lead` are never shown."""

    body: Array  # (frames, vertices, 3)
    triangles: Array
    goals: Array  # where the pins go, and first of all the garment's shape at rest
    faces: list[list[int]]
    pins: Array
    floor: float
    travel: Array  # (frames, 3): what was added to the model's own places
    lead: int
    fps: float

    @cached_property
    def _edges(self) -> Array:
        return edges_of(self.faces)

    def edge_lengths(self, points: Array) -> Array:
        return rot.norm(points[self._edges[:, 0]] - points[self._edges[:, 1]])


def solver_input(model: SampledCharacter, garment: Garment) -> SolverInput:
    """It ends with the model's frames."""
    rows, held = np.arange(model.frames), garment.piece.points[:, garment.pins > 0].mean(axis=1)
    ahead = min(round(0.2 * model.fps) + 1, model.frames - 1)
    velocity = rot.horizontal(held[ahead] - held[0]) / ahead
    if model.cycle:
        rows = np.arange(-round(WARMING * model.fps) - model.frames // 2, model.frames)
        velocity = model.cycle.velocity / model.fps
    # The whole figure gathers speed as it settles, so that the cloth is not jerked into motion.
    dressing, count = DRESSING * model.fps, round((DRESSING + SETTLING) * model.fps)
    pace = 1 - signals.ease_out(np.arange(count) / count)
    steps = np.append(-np.cumsum(pace[::-1])[::-1] + rows[0], rows * bool(model.cycle))
    travel, fitting = steps[:, None] * velocity, signals.ease_out(np.arange(count) / dressing)

    body = model.body_points
    rest, floor = np.vstack([piece.rest for piece in model.body]), float(body[..., 2].min())
    lift = max(floor - min(rest[:, 2].min(), garment.piece.rest[:, 2].min() - 3 * GAP), 0) * rot.UP

    def timeline(points: Array, rest: Array) -> Array:
        points = points[rows % model.frames]
        before = points[0] + fitting[:, None, None] * (rest + lift - points[0])
        return np.concatenate([before, points], dtype=np.float32) + travel[:, None].astype("f4")

    firsts = np.cumsum([0, *(len(piece.rest) for piece in model.body)])
    triangles = np.vstack(
        [triangles_of(p.mesh) + k for p, k in zip(model.body, firsts, strict=False)]
    )
    goals = timeline(garment.piece.points, garment.piece.rest)
    worn = goals, garment.faces, garment.pins
    lead = count - int(rows[0])
    return SolverInput(timeline(body, rest), triangles, *worn, floor, travel, lead, model.fps)


def simulate(course: SolverInput, fabric: Fabric, fineness: int) -> Generator[Array, None, None]:
    """The cloth's vertices on each frame. `fineness` multiplies the solver's steps."""
    low, high = course.goals.min(axis=(0, 1)) - 3, course.goals.max(axis=(0, 1)) + 3
    corners = [(low[0], low[1]), (high[0], low[1]), (high[0], high[1]), (low[0], high[1])]
    meshes = [
        bare_mesh(course.goals[0], course.faces),
        bare_mesh(course.body[0], course.triangles.tolist()),
        bare_mesh(np.insert(corners, 2, course.floor, axis=1), [[0, 1, 2, 3]]),
    ]
    cloth, body, floor = objects = [bpy.data.objects.new("Footslip", mesh) for mesh in meshes]
    try:
        for obj, points in ((cloth, course.goals), (body, course.body)):
            play(obj, points, 1, len(points))
        for obj in (body, floor):
            obj.modifiers.new("Collision", "COLLISION")
            obj.collision.thickness_outer, obj.collision.cloth_friction = GAP, 1
            obj.collision.use_culling = obj.collision.use_normal = True
        _make_cloth(cloth, course, fabric, fineness)
        with sampler(bpy.context.scene, *objects) as frames:
            for frame in range(1, len(course.goals) + 1):
                yield local_vertices(cloth.evaluated_get(frames.at(frame)).data)
    finally:
        actions = [compat.action_of(mesh.shape_keys) for mesh in meshes if mesh.shape_keys]
        bpy.data.batch_remove([*objects, *meshes, *filter(None, actions)])


def _make_cloth(obj: Object, course: SolverInput, fabric: Fabric, fineness: int) -> None:
    group = obj.vertex_groups.new(name="Pins")
    for vertex in np.flatnonzero(course.pins):
        group.add([int(vertex)], float(course.pins[vertex]), "REPLACE")
    modifier = obj.modifiers.new("Cloth", "CLOTH")
    modifier.point_cache.frame_end = len(course.goals)
    settings, collisions = modifier.settings, modifier.collision_settings
    settings.vertex_group_mass, settings.time_scale = group.name, TRUE_RATE / course.fps

    # Blender's values are for one spring and one vertex. These make any mesh the same fabric.
    lengths = course.edge_lengths(course.goals[0])
    coarseness = float(lengths.mean()) / EDGE
    bending, stretch = fabric.bending / coarseness**4, fabric.stretch / coarseness
    shear = fabric.shear / coarseness
    # Only the ratios matter, so all can be scaled to within what the solver accepts.
    scale = min(1, 10_000 / max(bending, stretch, shear))
    settings.mass, settings.air_damping = fabric.mass * scale, AIR * scale
    settings.bending_stiffness, settings.shear_stiffness = bending * scale, shear * scale
    settings.tension_stiffness = settings.compression_stiffness = stretch * scale
    settings.bending_damping = 0.5 * scale
    settings.tension_damping = settings.compression_damping = settings.shear_damping = 5 * scale

    # Bending is stepped explicitly, and shakes unless steps or stiff edges hold it.
    unheld = bending / fabric.mass / (1 + 6 * min(stretch / bending, 1.5))
    settings.quality = fineness * max(STEPS, int(np.ceil(STEADYING * np.sqrt(unheld))))
    collisions.distance_min, collisions.collision_quality = GAP, 1 + fineness
    collisions.use_self_collision, collisions.self_friction = True, 1
    collisions.self_distance_min = min(0.003, float(np.quantile(lengths, 0.02)) / 4)
