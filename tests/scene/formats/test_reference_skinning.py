"""The glTF player that scores retargeting, against Blender's importer and armature modifier."""

import bpy
import numpy as np
from mathutils.kdtree import KDTree

from footslip_addon.scene import compat

from ...support.blender import vertices
from ...support.samples import beside
from ...support.skinning import Gltf


def test_the_reference_puts_each_vertex_where_blender_does(scene):
    path = beside("characters/cesium_man.gltf")
    compat.settle_context()
    bpy.ops.import_scene.gltf(filepath=str(path))
    (body,) = (obj for obj in scene.objects if obj.modifiers)
    file, frames = Gltf(path), (7, 20)
    ours = file.skin(file.matrices(0, np.divide(frames, scene.render.fps)))
    assert np.abs(ours[0] - ours[1]).max() > 0.1
    for frame, points in zip(frames, ours, strict=True):
        tree = KDTree(len(theirs := vertices(body, frame)))
        for index, point in enumerate(theirs):
            tree.insert(point, index)
        tree.balance()
        assert max(tree.find(point)[2] for point in points) < 1e-5
