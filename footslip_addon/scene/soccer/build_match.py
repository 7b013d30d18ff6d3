"""Build a match's scene: the players, the ball, the marked pitch with its goals, and the camera."""

from itertools import product

import bmesh
import bpy
import numpy as np
from bpy.types import Context, Material, Mesh, Object, Scene

from ...motion import rotations as rot
from ...motion.rotations import Array
from ...stimuli.framing import CameraPath, looking_from
from ...stimuli.settings import COLOURS, CameraSettings
from ...stimuli.soccer import player_body
from ...stimuli.soccer.animation import TEAM_COLOURS, Match
from ...stimuli.soccer.player_body import BALL_RADIUS
from ...stimuli.soccer.settings import MatchSettings
from ...stimuli.soccer.tracks import HALF_PITCH
from .. import compat, keys, shading
from ..managed_objects import add_keys, add_object, new_mesh
from ..rig.import_export import build_armature
from ..rig.keyed import Rig
from ..shading import Colour
from ..stage.build_stage import light_stage
from ..stage.cameras import place_camera

PLAYER, BALL = "player", "ball"
WIDEST = np.radians(60)  # the camera's widest horizontal field of view
GRASS = ((0.055, 0.2, 0.05), (0.07, 0.245, 0.06))  # mown in stripes
CHALK, SKY = (0.85, 0.85, 0.85), (0.42, 0.6, 0.86)
STRIPES, SURROUND = 14, 400.0
LINE, LIFT = 0.12, 0.01  # metres wide, and over the grass
CIRCLE, PENALTY_SPOT = 9.15, 11.0
AREAS = ((16.5, 20.16), (5.5, 9.16))  # the depth and half width of the penalty and goal areas
CROSSBAR, NET_DEPTH, NET_SPACING = 2.44, 2.0, 0.5

_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def add_match(context: Context, match: Match, settings: MatchSettings) -> None:
    """Fill the context's empty scene, whose resolution is set. The match starts on frame 1."""
    scene, frames = context.scene, 1.0 + np.arange(len(match.ball))
    first = build_armature(context, player_body.SKELETON, "Player")[0]
    skeleton, bodies = first.data, {}
    middles = player_body.SKELETON.rest_positions() + player_body.MIDDLES
    bpy.data.objects.remove(first)
    rigs = [add_object(scene, " ".join(each.who), skeleton, PLAYER) for each in match.players]
    context.view_layer.update()  # which gives each its pose
    for rig, player in zip(rigs, match.players, strict=True):
        if is_new := player.defends not in bodies:
            material = shading.body_material(COLOURS[TEAM_COLOURS[player.defends]])
            bodies[player.defends] = _boxes(middles, player_body.SIZES, material)
        body = add_object(scene, f"{rig.name} Body", bodies[player.defends], PLAYER)
        for joint, name in enumerate(player_body.SKELETON.names if is_new else ()):
            body.vertex_groups.new(name=name).add(range(8 * joint, 8 * joint + 8), 1.0, "REPLACE")
        body.parent = body.modifiers.new("Armature", "ARMATURE").object = rig
        # The object has the player's position and heading, and the bones have all the rest.
        keyed = Rig(rig, scene, local=True)
        compat.assign_action(rig, bpy.data.actions.new(rig.name))
        keyed.key(player.clip, frames)
        add_keys(rig, frames, location=player.places, rotation_euler=player.yaws[:, None] * rot.UP)
        _key_visibility(body, player.shown, frames)
        rig.hide_set(True)

    ball = add_object(scene, "Ball", _ball_mesh(), BALL)
    add_keys(ball, frames, location=match.ball)
    _key_visibility(ball, match.ball_shown, frames)
    _add_pitch(scene, settings.goal_width)
    _add_camera(scene, match, frames, settings.view)
    scene.frame_set(1)


def _ball_mesh() -> Mesh:
    mesh, shape = bpy.data.meshes.new("Ball"), bmesh.new()
    bmesh.ops.create_icosphere(shape, subdivisions=3, radius=BALL_RADIUS)
    shape.to_mesh(mesh)
    shape.free()
    mesh.shade_smooth()
    mesh.materials.append(shading.body_material((1.0, 1.0, 1.0)))
    return mesh


def _key_visibility(obj: Object, shown: Array, frames: Array) -> None:
    if shown.all():
        return
    changes = np.flatnonzero(np.diff(shown, prepend=not shown[0]))
    hidden, held = ~shown[changes, None], keys.KeyStyle(stepped=True)
    add_keys(obj, frames[changes], held, hide_render=hidden, hide_viewport=hidden)


def _add_camera(scene: Scene, match: Match, frames: Array, view: float) -> None:
    back = match.eye - match.gaze
    bearing, far = np.arctan2(back[:, 1], back[:, 0]), rot.norm(back)
    turns = looking_from(bearing, np.arcsin(back[:, 2] / far))
    path = CameraPath(frames, np.tile(match.eye, (len(frames), 1)), turns)
    camera = place_camera(scene, path, frames, CameraSettings("follow")).data
    camera.clip_start = 1.0  # or the lines flicker in the grass
    if view:
        width = camera.sensor_height * scene.render.resolution_x / scene.render.resolution_y
        lens = width * np.maximum(far / view, 0.5 / np.tan(WIDEST / 2))
        add_keys(camera, frames, lens=lens[:, None])


def _boxes(middles: Array, sizes: Array, material: Material) -> Mesh:
    """One mesh of boxes with these (boxes, 3) middles and sizes, eight vertices each, in order."""
    points = middles[:, None] + _CORNERS * sizes[:, None]
    faces = np.array(_FACES) + 8 * np.arange(len(middles))[:, None, None]
    return new_mesh(points.reshape(-1, 3), faces.reshape(-1, 4), material)


def _add_pitch(scene: Scene, goal_width: float) -> None:
    length, width = HALF_PITCH
    edges = np.hstack([-SURROUND, np.linspace(-length, length, STRIPES + 1), SURROUND])
    points = np.array([(x, y, 0) for x in edges for y in (-SURROUND, SURROUND)])
    faces = [[k, k + 2, k + 3, k + 1] for k in range(0, len(points) - 2, 2)]
    grass = new_mesh(points, faces, *map(_pitch_material, GRASS))
    grass.polygons.foreach_set("material_index", np.arange(len(edges) - 1) % 2)
    pitch, chalk = add_object(scene, "Footslip Pitch", grass, "stage"), _pitch_material(CHALK)
    lines, goals = _markings(length, width, chalk), _goals(length, goal_width / 2, chalk)
    for name, mesh in (("Lines", lines), ("Goals", goals)):
        part = add_object(scene, f"Footslip {name}", mesh, "stage")
        part.parent, part.visible_shadow = pitch, name == "Goals"
    light_stage(scene, pitch, SKY)


def _pitch_material(colour: Colour) -> Material:
    material, nodes = shading.new_material("Footslip Pitch", colour)
    nodes.add("OutputMaterial", nodes.lit((*colour, 1)))
    return material


def _arc(centre: complex, radius: float, first: float, last: float) -> Array:
    return centre + radius * np.exp(1j * np.linspace(first, last, 33))


def _markings(length: float, width: float, material: Material) -> Mesh:
    """The lines of one half, as paths through complex points, and the same turned round."""
    beyond = np.arccos((AREAS[0][0] - PENALTY_SPOT) / CIRCLE)
    half = [
        np.array([-1j * width, length - 1j * width, length + 1j * width, 1j * width, 0]),
        _arc(0, CIRCLE, -np.pi / 2, np.pi / 2),
        _arc(0, LINE / 2, -np.pi / 2, np.pi / 2),
        _arc(length - PENALTY_SPOT, LINE / 2, 0, 2 * np.pi),
        _arc(length - PENALTY_SPOT, CIRCLE, np.pi - beyond, np.pi + beyond),
        _arc(length + 1j * width, 1, np.pi, 1.5 * np.pi),
        _arc(length - 1j * width, 1, np.pi / 2, np.pi),
        *(length + np.array([-1j * w, -d - 1j * w, -d + 1j * w, 1j * w]) for d, w in AREAS),
    ]
    starts, ends = np.hstack([line[:-1] for line in half]), np.hstack([line[1:] for line in half])
    along = (ends - starts) / np.abs(ends - starts) * LINE / 2
    quads = np.column_stack([starts, ends, ends, starts]) + along[:, None] * [-1j, -1j, 1j, 1j]
    flat = np.hstack([quads.ravel(), -quads.ravel()])
    points = np.column_stack([flat.real, flat.imag, np.full(len(flat), LIFT)])
    return new_mesh(points, np.arange(len(flat)).reshape(-1, 4), material)


def _goals(line: float, half: float, material: Material) -> Mesh:
    """Both goals, as boxes that each run between two points along an axis."""
    back, top = line + NET_DEPTH, CROSSBAR

    def spaced(first: float, last: float) -> Array:
        return np.linspace(first, last, round((last - first) / NET_SPACING) + 1)

    frame = [((line, y, 0.0), (line, y, top)) for y in (-half, half)]
    frame.append(((line, -half, top), (line, half, top)))
    net = [((back, -half, z), (back, half, z)) for z in spaced(0, top)]
    for y in spaced(-half, half):
        net += [((back, y, 0), (back, y, top)), ((line, y, top), (back, y, top))]
    for y in (-half, half):
        net += [((line, y, z), (back, y, z)) for z in spaced(0, top)]
        net += [((x, y, 0), (x, y, top)) for x in spaced(line, back)]
    bars = np.array(frame + net)
    sizes = np.ptp(bars, axis=1) + np.where(np.arange(len(bars)) < len(frame), LINE, 0.02)[:, None]
    middles = bars.mean(axis=1)
    return _boxes(np.vstack([middles, middles * [-1, 1, 1]]), np.vstack([sizes, sizes]), material)
