import numpy as np

from footslip_addon.scene import compat, shading
from footslip_addon.scene.managed_objects import add_keys, add_object, new_mesh


def test_a_new_mesh_has_its_faces_and_materials():
    material = shading.body_material((1, 0, 0))
    for faces in ([[0, 1, 2]], np.array([[0, 1, 2]])):
        mesh = new_mesh(np.eye(3), faces, material)
        assert (mesh.polygons[0].vertices[:], mesh.materials[:]) == ((0, 1, 2), [material])


def test_keys_that_are_added_later_join_the_same_action(scene):
    obj, frames = add_object(scene, "Ball", None, "ball"), np.array([1.0, 3.0])
    add_keys(obj, frames, location=np.array([(0, 0, 0), (2, 4, 6)]))
    add_keys(obj, frames, hide_render=np.ones((2, 1)))
    scene.frame_set(2)
    assert (obj.location[:], obj.hide_render) == ((1, 2, 3), True)
    assert len(compat.fcurves(obj)) == 4
