from dataclasses import replace

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

from footslip_addon.render import engines
from footslip_addon.render.crowd import bake_crowd, build_crowd_scene
from footslip_addon.render.settings import RenderSettings
from footslip_addon.scene import compat
from footslip_addon.scene.character.vertex_animation import add_animated_mesh
from footslip_addon.scene.crowd.instancing import add_crowd
from footslip_addon.scene.crowd.tops import TINTED, with_top
from footslip_addon.stimuli.cloth.fabric import LIMP, RIGID
from footslip_addon.stimuli.crowd import settings
from footslip_addon.stimuli.crowd.atlas import ImpostorSettings
from footslip_addon.stimuli.crowd.placement import single_figure

from ..support.figures import bakes, hopper

ZERO = np.zeros(3)


def cast(system="high-impostor", detail="low"):
    return bake_crowd(hopper(), detail, LIMP, system, ImpostorSettings(views=6, frames=3), bakes())


def shot(scene, objects, file):
    """RGBA, of these alone."""
    for obj in (obj for obj in scene.objects if obj.type == "MESH"):
        obj.hide_render = obj not in objects
    scene.render.filepath = str(file)
    bpy.ops.render.render(write_still=True)
    return np.array(bpy.data.images.load(str(file)).pixels[:]).reshape(256, 192, 4)


@pytest.mark.parametrize("engine", ["cycles", "eevee"])
@pytest.mark.slow
def test_an_impostor_has_its_geometrys_outline_and_follows_a_light(engine, scene, tmp_path):
    """It is magnified twofold, and compared with plain meshes that no crowd code has touched."""
    baked, heading = cast(), 0.4
    scene.render.fps = 30
    quad = add_crowd(
        scene,
        single_figure(ZERO, heading, ZERO),
        baked.figure,
        baked.atlas,
        baked.far,
        all_far=True,
        staged=False,
    )
    meshes = [
        add_animated_mesh(scene, p, "Mesh", "", np.array([1, 18])) for p, _ in baked.figure.meshes
    ]
    for mesh in meshes:
        mesh.rotation_euler.z, mesh.visible_shadow = heading, False
        tree = mesh.active_material.node_tree
        tree.nodes.remove(next(node for node in tree.nodes if node.type == "EMISSION"))
    bpy.ops.object.light_add(type="SUN")
    sun = bpy.context.object
    sun.data.energy = 3
    bpy.ops.object.camera_add()
    scene.camera = camera = bpy.context.object
    camera.data.type, camera.data.ortho_scale = "ORTHO", 128 * baked.atlas.texel
    engines.configure(scene, RenderSettings(engine, "192x256", samples=8))
    scene.render.film_transparent, scene.view_settings.view_transform = True, "Standard"
    compat.set_file_format(scene, "PNG")

    lit = []
    for frame, view, light in [(7, 1, -60), (7, 1, 60), (13, 4, 20), (1, 0, 120)][
        : 4 - 2 * (engine == "eevee")
    ]:
        bearing = heading + view * np.pi / 3
        camera.location = (9 * np.sin(bearing), -9 * np.cos(bearing), baked.atlas.middle)
        camera.rotation_euler = (np.pi / 2, 0, bearing)
        sun.rotation_euler = (1.2, 0, bearing + np.radians(light))
        scene.frame_set(frame)
        flat, solid = (
            shot(scene, each, tmp_path / f"{len(each)}{light}.png") for each in ([quad], meshes)
        )
        a, b = flat[..., 3] > 0.5, solid[..., 3] > 0.5
        assert (a & b).sum() / (a | b).sum() >= 0.95
        assert np.corrcoef(flat[a & b, 0], solid[a & b, 0])[0, 1] > (0.9 if light < 90 else 0.6)
        assert flat[a & b, :3].mean(0) == pytest.approx(
            solid[a & b, :3].mean(0), abs=0.03 if light < 90 else 0.1
        )
        lit.append(np.where(a, flat[..., 0], 0))
    assert np.abs(lit[0] - lit[1])[lit[0] + lit[1] > 0].mean() > 0.3


@pytest.mark.slow
def test_every_fabric_takes_up_the_same_room_in_a_crowd(scene):
    model, settings = hopper(garment="cloak"), ImpostorSettings()
    limp, rigid = (
        bake_crowd(model, "low", each, "high", settings, bakes()) for each in (LIMP, RIGID)
    )
    assert limp.reach == rigid.reach >= np.linalg.norm(limp.figure.points[..., :2], axis=-1).max()


def shown(scene):
    """Where the instances of each mesh size are, and the middles of the quads."""
    graph, found = bpy.context.evaluated_depsgraph_get(), {}
    for each in graph.object_instances:
        if each.is_instance:
            found.setdefault(len(each.object.data.polygons), []).append(
                each.matrix_world.translation.copy()
            )
    crowd = scene.objects["Footslip Crowd"].evaluated_get(graph)
    return found, [face.center.copy() for face in crowd.data.polygons]


@pytest.mark.parametrize("system", ["high-low", "high-impostor"])
@pytest.mark.slow
def test_members_switch_on_every_frame_where_a_texel_is_a_pixel(system, scene):
    baked, render = cast(system, "high" if system == "high-low" else "low"), RenderSettings()
    scene.render.fps, (scene.render.resolution_x, scene.render.resolution_y) = 30, render.pixels()
    view = settings.CrowdStageSettings(), settings.CrowdCameraSettings("corridor")
    build_crowd_scene(
        scene, baked, settings.CrowdSettings(200), 1, *view, render, np.arange(120) / 30
    )
    garment, counts = len(baked.figure.garment.mesh.polygons), []

    def pixels_per_texel(place):
        middle = Vector((place.x, place.y, baked.atlas.middle))
        ends = (middle, middle + Vector((baked.atlas.texel, 0, 0)))
        a, b = (world_to_camera_view(scene, scene.camera, end) for end in ends)
        return (b.x - a.x) * scene.render.resolution_x if a.z > 0 else np.inf

    for frame, rows in ((60, 480), (1, 480), (1, 960)):
        scene.render.resolution_x, scene.render.resolution_y = rows * 4 // 3, rows
        scene.frame_set(frame)
        instances, quads = shown(scene)
        near, far = instances[garment], quads or instances[504]
        assert len(near) + len(far) == 200
        assert min(map(pixels_per_texel, near)) > 0.999 < 1.001 > max(map(pixels_per_texel, far))
        counts.append(len(near))
    assert counts[0] > counts[1] < counts[2]
    assert len(bpy.data.meshes) < 25


def test_a_top_covers_the_trunk_in_the_garments_material_and_takes_the_tint(scene):
    bare = hopper()
    (body,), skirt = with_top(bare).body, bare.garments["high"].pinned
    assert with_top(bare).look != bare.look and len(bare.body[0].mesh.materials) == 1
    tinted = body.mesh.attributes[TINTED].data
    worn = [face for face in body.mesh.polygons if tinted[face.index].value]
    assert {body.mesh.materials[face.material_index] for face in worn} == {skirt.mesh.materials[0]}
    heights = np.array([face.center.z for face in worn]) - body.rest[:, 2].min()
    assert np.array([heights.min(), heights.max()]) / np.ptp(body.rest[:, 2]) == pytest.approx(
        [0.5, 0.83], abs=0.06
    )


def test_a_bare_figure_takes_the_tint_only_if_it_is_of_one_colour(scene):
    model = hopper()
    body = replace(model.body[0], mesh=model.body[0].mesh.copy())
    body.mesh.materials[0] = material = body.mesh.materials[0].copy()
    bare = replace(model, body=[body], garments={})

    def is_tinted():
        return bake_crowd(bare, "low", LIMP, "high", ImpostorSettings(), bakes()).figure.meshes[0][
            1
        ]

    assert is_tinted()
    texture = material.node_tree.nodes.new("ShaderNodeTexImage")
    assert not is_tinted()
    material.node_tree.nodes.remove(texture)
    body.mesh.materials.append(material.copy())
    assert not is_tinted()
