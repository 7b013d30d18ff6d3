import bpy
import numpy as np
import pytest
from mathutils.bvhtree import BVHTree

from ...support.blender import inventory, pixels, vertices
from ...support.studies import written
from ...support.tracks import attack, game, table_rows, table_text

ops = bpy.ops.footslip


def test_in_the_real_attack_every_kick_has_a_foot_at_the_ball(scene):
    ops.match(filepath=str(attack()))
    shown, rows = bpy.context.scene, attack().read_text().splitlines()[1:]
    assert (shown != scene, shown.frame_end, len(scene.objects)) == (True, 598, 0)
    kicks = [row.split(",") for row in rows if '"' in row]
    for cycle, team, number, ball_x, ball_y, _, _, x, y, *_ in kicks:
        body = shown.objects[f"{team} {number} Body"]
        points = vertices(body, 1 + 3 * (int(cycle) - 256))
        assert body.parent.location[:] == pytest.approx((float(x), -float(y), 0), abs=1e-4)
        feet = {body.vertex_groups[name].index for name in ("LeftFoot", "RightFoot")}
        faces = [
            p.vertices
            for p in body.data.polygons
            if body.data.vertices[p.vertices[0]].groups[0].group in feet
        ]
        tree = BVHTree.FromPolygons(points.tolist(), faces)
        assert abs(tree.find_nearest((float(ball_x), -float(ball_y), 0.11))[3] - 0.11) < 0.05
    assert (len(kicks), len(body.data.polygons)) == (42, 15 * 6)


def test_a_match_renders_in_yellow_and_red_with_the_ball_in_the_middle(scene, tmp_path):
    ops.match(filepath="generated", teams="4v3", seed=1, start=15, view=12)
    ops.render(filepath=str(tmp_path / "a.png"), size="160x120", seconds=0.07, engine="cycles")
    first, second = (pixels(tmp_path / f"a_000{k}.png") for k in (1, 2))
    assert np.abs(first - second).max() > 0.2
    red, green, blue = np.moveaxis(first, -1, 0)
    assert (green > red + 0.1).mean() > 0.8
    assert ((red > green + 0.2).sum() > 10) or ((red > blue + 0.3).sum() > 10)
    assert first[40:80, 55:105].min(axis=-1).max() > 0.7
    colours = {
        o.name[:9]: o.active_material.diffuse_color[1] > 0.5
        for o in bpy.context.scene.objects
        if "Body" in o.name
    }
    assert colours == {"defenders": True, "attackers": False}


def test_a_player_who_has_left_is_hidden_and_a_bad_file_changes_nothing(scene, tmp_path):
    rows = [row for k, row in enumerate(table_rows(game(), 60)) if k % 10 or k < 200]
    (file := tmp_path / "a.csv").write_text(table_text([*rows, ["x"]]))
    before = inventory(), len(bpy.data.scenes)
    with pytest.raises(RuntimeError, match=r"a.csv, line 562"):
        ops.match(filepath=str(file))
    assert (inventory(), len(bpy.data.scenes)) == before
    file.write_text(table_text(rows))
    ops.match(filepath=str(file))
    for frame, hidden in ((58, False), (59, True)):
        bpy.context.scene.frame_set(frame)
        assert bpy.data.objects["defenders 1 Body"].hide_render == hidden


def test_a_studys_matches_and_edits_are_previewed_and_leave_nothing(scene, tmp_path):
    text = """[factors]
    kind = [{name = "match", match = "generated"}, {name = "curve", follow = "0,0; 2,1; 4,0"}]
    """
    ops.open_study(filepath=str(written(tmp_path, text)))
    ops.preview_cell(cell=0)
    assert sum("Body" in obj.name for obj in bpy.context.scene.objects) == 10
    ops.preview_cell(cell=1)
    ops.close_preview()
    kinds = ("objects", "meshes", "materials", "actions", "armatures", "cameras")
    assert [block.name for kind in kinds for block in getattr(bpy.data, kind)] == []
