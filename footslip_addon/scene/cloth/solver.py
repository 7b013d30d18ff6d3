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
from ..character.vertex_animation import Garment, SampledCharacter, add_shape_keys, edges_of
from ..managed_objects import new_mesh
from ..sampling import local_vertices, sampler, triangles_of

EDGE = 0.022  # metres; the mesh for which a fabric's values are stated
TRUE_RATE = np.sqrt(1000)  # frames a second at which the solver's gravity is the Earth's
EASING_IN, SETTLING = 0.4, 0.6  # seconds of pre-roll: into the first pose, and then holding it
WARM_UP = 0.8  # seconds for which a loop is played before any of it is kept
GAP = 0.004  # metres that the body and the cloth each keep clear
AIR = 0.5  # the air's viscosity
STEPS, BENDING_STEPS = 9, 1.05  # the fewest steps in a frame, and the steps per root of the bending


@dataclass(frozen=True, eq=False)
class SolverInput:
    """All that the solver is given, in metres. The frames before `lead` are never shown."""

    body: Array  # (frames, vertices, 3)
    triangles: Array  # (triangles, 3), of the body
    goals: Array  # (frames, vertices, 3): where the pins go. The first frame is the shape at rest
    faces: list[list[int]]
    pins: Array  # (vertices,), from 0 to 1
    floor: float
    travel: Array  # (frames, 3): what was added to the character's own positions
    lead: int
    fps: float

    @cached_property
    def _edges(self) -> Array:
        return edges_of(self.faces)

    def edge_lengths(self, points: Array) -> Array:
        return rot.norm(points[self._edges[:, 0]] - points[self._edges[:, 1]])


def solver_input(character: SampledCharacter, garment: Garment) -> SolverInput:
    """A pre-roll that puts the garment on and lets it settle, and then the character's frames."""
    rows = np.arange(character.frames)
    held = garment.pinned.points[:, garment.pins > 0].mean(axis=1)
    ahead = min(round(0.2 * character.fps) + 1, character.frames - 1)
    velocity = rot.horizontal(held[ahead] - held[0]) / ahead
    if character.cycle:
        rows = np.arange(-round(WARM_UP * character.fps) - character.frames // 2, character.frames)
        velocity = character.cycle.velocity / character.fps
    # The whole figure gathers speed as it settles, so that the cloth is not jerked into motion.
    easing, count = EASING_IN * character.fps, round((EASING_IN + SETTLING) * character.fps)
    pace = 1 - signals.ease_out(np.arange(count) / count)
    advance = rows if character.cycle else np.zeros_like(rows)  # only a loop is sampled in place
    steps = np.append(-np.cumsum(pace[::-1])[::-1] + rows[0], advance)
    travel, at_rest = steps[:, None] * velocity, signals.ease_out(np.arange(count) / easing)

    body = character.body_points
    rest, floor = np.vstack([each.rest for each in character.body]), float(body[..., 2].min())
    lift = max(floor - min(rest[:, 2].min(), garment.pinned.rest[:, 2].min() - 3 * GAP), 0) * rot.UP

    def timeline(points: Array, rest: Array) -> Array:
        points = points[rows % character.frames]
        before = points[0] + at_rest[:, None, None] * (rest + lift - points[0])
        return np.concatenate([before, points], dtype=np.float32) + travel[:, None].astype("f4")

    firsts = np.cumsum([0, *(len(each.rest) for each in character.body)])
    triangles = np.vstack([triangles_of(p.mesh) + firsts[k] for k, p in enumerate(character.body)])
    goals = timeline(garment.pinned.points, garment.pinned.rest)
    cloth, lead = (goals, garment.faces, garment.pins), count - int(rows[0])
    return SolverInput(timeline(body, rest), triangles, *cloth, floor, travel, lead, character.fps)


def simulate(inputs: SolverInput, fabric: Fabric, fineness: int) -> Generator[Array, None, None]:
    """Yield the cloth's (vertices, 3) on each frame. `fineness` multiplies the solver's steps."""
    low, high = inputs.goals.min(axis=(0, 1)) - 3, inputs.goals.max(axis=(0, 1)) + 3
    corners = [(low[0], low[1]), (high[0], low[1]), (high[0], high[1]), (low[0], high[1])]
    meshes = [
        new_mesh(inputs.goals[0], inputs.faces),
        new_mesh(inputs.body[0], inputs.triangles),
        new_mesh(np.insert(corners, 2, inputs.floor, axis=1), [[0, 1, 2, 3]]),
    ]
    cloth, body, floor = objects = [bpy.data.objects.new("Footslip", mesh) for mesh in meshes]
    try:
        for obj, points in ((cloth, inputs.goals), (body, inputs.body)):
            add_shape_keys(obj, points, 1, len(points))
        for obj in (body, floor):
            obj.modifiers.new("Collision", "COLLISION")
            obj.collision.thickness_outer, obj.collision.cloth_friction = GAP, 1
            obj.collision.use_culling = obj.collision.use_normal = True
        _make_cloth(cloth, inputs, fabric, fineness)
        with sampler(bpy.context.scene, *objects) as frames:
            for frame in range(1, len(inputs.goals) + 1):
                yield local_vertices(cloth.evaluated_get(frames.at(frame)).data)
    finally:
        actions = [compat.action_of(mesh.shape_keys) for mesh in meshes if mesh.shape_keys]
        bpy.data.batch_remove([*objects, *meshes, *filter(None, actions)])


def _make_cloth(obj: Object, inputs: SolverInput, fabric: Fabric, fineness: int) -> None:
    group = obj.vertex_groups.new(name="Pins")
    for vertex in np.flatnonzero(inputs.pins):
        group.add([int(vertex)], float(inputs.pins[vertex]), "REPLACE")
    modifier = obj.modifiers.new("Cloth", "CLOTH")
    modifier.point_cache.frame_end = len(inputs.goals)
    settings, collisions = modifier.settings, modifier.collision_settings
    settings.vertex_group_mass, settings.time_scale = group.name, TRUE_RATE / inputs.fps

    # Blender's values are for one spring and one vertex. These make any mesh the same fabric.
    lengths = inputs.edge_lengths(inputs.goals[0])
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
    settings.quality = fineness * max(STEPS, int(np.ceil(BENDING_STEPS * np.sqrt(unheld))))
    collisions.distance_min, collisions.collision_quality = GAP, 1 + fineness
    collisions.use_self_collision, collisions.self_friction = True, 1
    collisions.self_distance_min = min(0.003, float(np.quantile(lengths, 0.02)) / 4)
