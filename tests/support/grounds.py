"""Ground meshes with known heights, and what Blender's own evaluation shows of feet on them."""

import bpy
import numpy as np

RISE, TREAD = 0.17, 0.3


def mesh_of(profile, ahead, name="Ground"):
    """A strip through these (distance, height) corners, which leads along the level `ahead`."""
    side = 3 * np.cross(ahead, (0, 0, 1))
    corners = [d * ahead + (0, 0, z) + way * side for d, z in profile for way in (-1, 1)]
    faces = [(k, k + 1, k + 3, k + 2) for k in range(0, len(corners) - 2, 2)]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(np.array(corners).tolist(), [], faces)
    obj = bpy.data.objects.new(name, mesh)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def ramp(start, degrees):
    return [(start - 9, 0), (start, 0), (start + 9, 9 * np.tan(np.radians(degrees)))]


def stairs(start, way, count=30):
    steps = [
        (start + k * TREAD + 1e-6 * up, way * RISE * (k + up))
        for k in range(count)
        for up in (0, 1)
    ]
    return [(start - 9, 0), *steps, (start + 20, steps[-1][1])]


def heights_over(points, profile, ahead):
    return points[..., 2] - np.interp(points @ ahead, *np.transpose(profile))


def moving_deck(frames, speed=0.5, degrees=20):
    """It goes sideways, rises, and turns. Rates are for each second."""
    deck, scene = mesh_of([(-9, 0), (9, 0)], np.array([0.0, -1, 0]), "Deck"), bpy.context.scene
    for frame in frames:
        time = (frame - frames[0]) * scene.render.fps_base / scene.render.fps
        deck.location = speed * time * np.array([0.8, 0.6, 0.2])
        deck.rotation_euler.z = np.radians(degrees) * time
        deck.keyframe_insert("location", frame=frame)
        deck.keyframe_insert("rotation_euler", frame=frame)
    scene.frame_set(int(frames[0]))
    return deck


def played(rig, frames, ground=None):
    """(frames, bones, 3) heads and (frames, vertices, 3) skin, in the ground's own space."""
    skins = [o for o in bpy.context.scene.objects if o.type == "MESH" and o.find_armature() == rig]
    heads, skin = [], []

    def placed(obj, points):
        matrix = np.array(
            ground.matrix_world.inverted() @ obj.matrix_world if ground else obj.matrix_world
        )
        return np.reshape(points, (-1, 3)) @ matrix[:3, :3].T + matrix[:3, 3]

    for frame in frames:
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
        heads.append(placed(rig, [bone.head for bone in rig.pose.bones]))
        parts = [np.empty((0, 3))]
        for obj in skins:
            vertices = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
            vertices.foreach_get("co", values := np.empty(3 * len(vertices), np.float32))
            parts.append(placed(obj, values))
        skin.append(np.vstack(parts))
    return np.array(heads), np.array(skin)


def strays_mm(path, runs):
    """How far a (frames, 3) point gets from where it was as each run began."""
    return [1e3 * np.linalg.norm(path[run] - path[run][0], axis=1).max() for run in runs]


def knee_snap(hip, knee, ankle, fps):
    """The peak acceleration of the knee's angle over 50 ms, in radians a second squared."""
    u, v, k = hip - knee, ankle - knee, max(round(0.05 * fps), 1)
    angle = np.arctan2(np.linalg.norm(np.cross(u, v), axis=1), (u * v).sum(axis=1))
    return np.abs(angle[2 * k :] - 2 * angle[k:-k] + angle[: -2 * k]).max() * (fps / k) ** 2
