"""Run Blender's cloth solver in a scene of its own, and find the faults that spoil its result."""

from collections.abc import Generator
from dataclasses import dataclass
from functools import cached_property

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Vector
from mathutils.bvhtree import BVHTree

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

SUNK, MAX_SUNK = 0.005, 0.01  # metres deep in the body, and the share of vertices that may be
PIERCED, MAX_PIERCED_TIME = 0.02, 0.2  # metres deep, and the seconds that any vertex may stay there
MAX_STRETCH = 1.6  # times an edge's length at rest, for all but one edge in a hundred
MAX_DRIFT = 2.0  # a vertex from its place if pinned, in lengths of the garment's diagonal

# A ray from a point inside leaves the body once more than it enters. All must agree, for a mesh
# may have holes.
_RAYS = [Vector(v).normalized() for v in ((1, 0.31, 0.17), (-0.83, 0.52, 0.11), (0.07, -1, -0.23))]
_MAX_CROSSINGS = 40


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


class BakeChecker:
    """Checks one bake's (vertices, 3) frames, given in order, and names the first fault."""

    def __init__(self, inputs: SolverInput) -> None:
        self._inputs, self._triangles = inputs, inputs.triangles.tolist()
        rest = inputs.goals[0]
        self._lengths = np.maximum(inputs.edge_lengths(rest), 0.002)
        self._reach = MAX_DRIFT * rot.norm(np.ptp(rest, axis=0))
        # A waistband is often modelled inside the body, and that is no fault of the solver's.
        self._counted = (self._depths(0, rest) < SUNK / 2) | (inputs.pins == 0)
        self._pierced = 0
        self.most_sunk = 0.0

    def fault(self, frame: int, points: Array) -> str | None:
        if not np.isfinite(points).all():
            return "gave NaN"
        if rot.norm(points - self._inputs.goals[frame]).max() > self._reach:
            return "exploded"
        if frame < self._inputs.lead:
            return None
        if np.quantile(self._inputs.edge_lengths(points) / self._lengths, 0.99) > MAX_STRETCH:
            return f"stretched to over {MAX_STRETCH:g} times its length"
        depths = self._depths(frame, points) * self._counted
        self.most_sunk = max(self.most_sunk, float(np.mean(depths > SUNK)))
        self._pierced = self._pierced + 1 if depths.max() >= PIERCED else 0
        if self.most_sunk >= MAX_SUNK or self._pierced > MAX_PIERCED_TIME * self._inputs.fps:
            return "went through the body"
        return None

    def _depths(self, frame: int, points: Array) -> Array:
        return InsideTest(self._inputs.body[frame], self._triangles).depths(points, PIERCED)


class InsideTest:
    """Finds what is inside a body, which may be made of parts that overlap."""

    def __init__(self, points: Array, triangles: list[list[int]]) -> None:
        self._tree = BVHTree.FromPolygons(points.tolist(), triangles, all_triangles=True)

    def depths(self, points: Array, limit: float) -> Array:
        """How deep each of the (points, 3) is inside the body, in metres from 0 to `limit`."""
        depths = np.zeros(len(points))
        for index, point in enumerate(map(Vector, points.tolist())):
            if self._contains(point):
                found = self._nearest_exit(point, limit)
                depths[index] = (found[0] - point).length if found else limit
        return depths

    def pushed_out(self, points: Array, gap: float, reach: float) -> Array:
        """The (points, 3), with those up to `reach` deep or too near moved out to `gap` metres."""
        moved = points.copy()
        for index, point in enumerate(map(Vector, points.tolist())):
            if found := self._nearest_exit(point, reach if self._contains(point) else gap):
                moved[index] = found[0] + gap * found[1]
        return moved

    def _nearest_exit(self, point: Vector, reach: float) -> tuple[Vector, Vector] | None:
        """The nearest point on the surface, and its normal. Faces inside a part are skipped."""
        near = sorted(self._tree.find_nearest_range(point, reach), key=lambda hit: hit[3])
        return next(((at, n) for at, n, _, _ in near if not self._contains(at + 2e-4 * n)), None)

    def _contains(self, point: Vector) -> bool:
        return all(self._leaves(point, ray) for ray in _RAYS)

    def _leaves(self, point: Vector, ray: Vector) -> bool:
        exits = 0
        for _ in range(_MAX_CROSSINGS):
            place, normal, _, _ = self._tree.ray_cast(point, ray)
            if place is None:
                break
            exits += 1 if normal.dot(ray) > 0 else -1
            point = place + 2e-5 * ray
        return exits > 0
