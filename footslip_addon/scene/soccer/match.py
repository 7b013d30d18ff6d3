"""An animated match as a scene: an armature and a body for each player, the ball and the camera."""

import bmesh
import bpy
import numpy as np
from bpy.types import Context, Mesh, Object, Scene

from ...motion import rotations as rot
from ...motion.rotations import Array
from ...stimuli.framing import CameraPath, looking_from
from ...stimuli.settings import COLOURS, CameraSettings
from ...stimuli.soccer import player_body
from ...stimuli.soccer.kicking import BALL_RADIUS
from ...stimuli.soccer.match import Footballer, Match
from ...stimuli.soccer.settings import MatchSettings
from .. import compat, keys, managed_objects, shading
from ..rig.import_export import build_armature
from ..rig.keyed import Rig
from ..stage.cameras import place_camera
from .pitch import add_pitch, boxes

PLAYER, BALL = "player", "ball"
WIDEST = np.radians(60)  # across the picture


def add_match(context: Context, match: Match, settings: MatchSettings) -> None:
    """Fill the context's empty scene, whose size is set. Frame 1 is the match's first."""
    scene, frames = context.scene, 1.0 + np.arange(len(match.ball))
    first = build_armature(context, player_body.SKELETON, "Player")[0]
    skeleton, bodies = first.data, {}
    bpy.data.objects.remove(first)
    rigs = [
        managed_objects.add_object(scene, " ".join(each.who), skeleton, PLAYER)
        for each in match.players
    ]
    context.view_layer.update()  # which gives each its pose
    for rig, player in zip(rigs, match.players, strict=True):
        if new := player.defends not in bodies:
            bodies[player.defends] = _body("yellow" if player.defends else "red")
        body = managed_objects.add_object(scene, f"{rig.name} Body", bodies[player.defends], PLAYER)
        for joint, name in enumerate(player_body.SKELETON.names if new else ()):
            body.vertex_groups.new(name=name).add(range(8 * joint, 8 * joint + 8), 1.0, "REPLACE")
        body.parent = body.modifiers.new("Armature", "ARMATURE").object = rig
        _play(Rig(rig, scene, local=True), body, player, frames)
        rig.hide_set(True)

    ball = managed_objects.add_object(scene, "Ball", _ball(), BALL)
    compat.assign_action(ball, bpy.data.actions.new(ball.name))
    keys.write_keys(ball, "location", frames, match.ball, "Object Transforms")
    _hide(ball, match.ball_shown, frames)
    add_pitch(scene, settings.goal_width)
    _add_camera(scene, match, frames, settings.view)
    scene.frame_set(1)


def _body(colour: str) -> Mesh:
    mesh = boxes(player_body.SKELETON.rest_positions() + player_body.MIDDLES, player_body.SIZES)
    mesh.materials.append(shading.skin(COLOURS[colour]))
    return mesh


def _ball() -> Mesh:
    mesh, shape = bpy.data.meshes.new("Ball"), bmesh.new()
    bmesh.ops.create_icosphere(shape, subdivisions=3, radius=BALL_RADIUS)
    shape.to_mesh(mesh)
    shape.free()
    mesh.shade_smooth()
    mesh.materials.append(shading.skin((1.0, 1.0, 1.0)))
    return mesh


def _play(rig: Rig, body: Object, player: Footballer, frames: Array) -> None:
    """The object has the player's place and heading, and the bones have all the rest."""
    obj = rig.object
    compat.assign_action(obj, bpy.data.actions.new(obj.name))
    rig.key(player.clip, frames)
    keys.write_keys(obj, "location", frames, player.places, "Object Transforms")
    keys.write_keys(
        obj, "rotation_euler", frames, player.yaws[:, None] * rot.UP, "Object Transforms"
    )
    _hide(body, player.shown, frames)


def _hide(obj: Object, shown: Array, frames: Array) -> None:
    if shown.all():
        return
    changes = np.flatnonzero(np.diff(shown, prepend=not shown[0]))
    compat.assign_action(obj, compat.action_of(obj) or bpy.data.actions.new(obj.name))
    for path in ("hide_render", "hide_viewport"):
        keys.write_keys(
            obj, path, frames[changes], ~shown[changes, None], "", keys.Style(stepped=True)
        )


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
        compat.assign_action(camera, bpy.data.actions.new(camera.name))
        keys.write_keys(camera, "lens", frames, lens[:, None], "")
