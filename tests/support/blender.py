"""Read results back through Blender's own evaluation, and not through Footslip."""

import bpy
import numpy as np


def heads(obj, frames):
    """(frames, bones, 3) in the world, and the bones' names."""
    rows = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
        rows.append([obj.matrix_world @ bone.head for bone in obj.pose.bones])
    return np.array(rows), [bone.name for bone in obj.pose.bones]


def planted_slide(obj, frames, ball="LeftToeBase"):
    """How far the ball travels over frames in which it ought to stay put, in millimetres."""
    points, names = heads(obj, frames)
    path = points[:, names.index(ball), :2] * bpy.context.scene.unit_settings.scale_length
    return 1e3 * np.linalg.norm(path - path[0], axis=1).max()


def vertices(obj, frame):
    bpy.context.scene.frame_set(frame)
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([evaluated.matrix_world @ vertex.co for vertex in evaluated.data.vertices])


def pixels(path):
    image = bpy.data.images.load(str(path))
    width, height = image.size
    return np.array(image.pixels[:]).reshape(height, width, -1)[..., :3]


def mannequin_mask(picture):
    """The mannequin is orange, and no stage is."""
    return picture[..., 0] - picture[..., 2] > 0.12


def inventory():
    scene = bpy.context.scene
    blocks = [*bpy.data.objects, *bpy.data.actions, *bpy.data.armatures]
    return [block.name for block in blocks], scene.render.fps, scene.frame_start, scene.frame_end
