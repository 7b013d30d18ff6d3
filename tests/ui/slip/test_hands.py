import bpy
import numpy as np
import pytest

from footslip_addon.formats.save import save_clips
from footslip_addon.slip.contacts.arms import HANDS
from footslip_addon.ui.slip import contexts, overlay

from ...support import grounds
from ...support.blender import heads
from ...support.crawls import FPS, crawl, faster, labels, worst_mm, wrists
from ...support.rigs import all_keys, rigify_walk

ops, LENGTH = bpy.ops.footslip, 46
RUNS = labels(wrists(crawl(LENGTH)), FPS)


@pytest.fixture
def crawler(scene, tmp_path):
    def load(factor=1.2):
        save_clips({"Crawl": faster(crawl(LENGTH), factor)}, file := tmp_path / "crawl.bvh")
        ops.import_bvh(filepath=str(file))
        return bpy.context.object

    return load


def played(rig, names=("LeftHand", "RightHand")):
    first = round(rig.animation_data.action.frame_range[1]) - LENGTH + 1
    points, known = heads(rig, range(first, first + LENGTH))
    return points[:, [known.index(name) for name in names]]


def slip_mm(rig, *names):
    return worst_mm(played(rig, *names), RUNS)


def hand_rows(rig):
    return [step for step in rig.footslip.steps if step.foot.endswith("hand")]


def test_hands_are_listed_drawn_and_held(crawler):
    rig = crawler()
    ops.analyze()
    state = rig.footslip
    assert len(hand_rows(rig)) == len(RUNS) and max(x.slip_mm for x in hand_rows(rig)) > 30
    assert [foot.name for foot in state.feet][2:] == ["left hand", "right hand"]
    assert "left knee" in state.summary
    shapes = overlay.step_shapes(rig, contexts.chosen(bpy.context.scene))
    assert len(shapes.corners) >= 3 * len(state.steps)
    assert {overlay._level(row, None).label for row in hand_rows(rig)} == {"Hands, not judged"}
    assert slip_mm(rig) > 30
    ops.clean()
    assert slip_mm(rig) < 1 and "hand slip" in state.outcome


def test_a_hands_contacts_can_be_removed_and_set(crawler):
    rig = crawler()
    ops.analyze()
    for foot, start in [(row.foot, row.start) for row in hand_rows(rig)]:
        ops.remove_contact(foot=foot, frame=start)
    assert not hand_rows(rig)
    ops.set_contact(foot="right hand", start=12, end=22)
    ops.clean()
    ((foot, start, end, slip),) = [(x.foot, x.start, x.end, x.slip_mm) for x in hand_rows(rig)]
    assert (foot, start, end) == ("right hand", 12, 22) and slip < 1


def test_a_crawl_is_set_on_a_ramp_where_a_hands_step_can_be_moved(crawler):
    rig, ahead, profile = crawler(), np.array([0.0, -1, 0]), grounds.ramp(-1.5, 20)
    rig.footslip.ground_mesh = grounds.mesh_of(profile, ahead)
    ops.clean()
    before, (hand, span) = played(rig), max(RUNS, key=lambda run: run[1].stop - run[1].start)
    over = grounds.heights_over(before, profile, ahead)
    assert slip_mm(rig) < 2 and all(np.abs(over[s, k] - 0.04).max() < 0.008 for k, s in RUNS)
    assert len(hand_rows(rig)) == len(RUNS) and "doubt" not in rig.footslip.outcome
    ops.move_step(foot=HANDS[hand], frame=span.start + 9, offset=(0.04, 0, 0))
    assert np.allclose((played(rig) - before)[span, hand], (0.04, 0, 0), atol=1e-3)


def test_the_selected_hand_is_cleaned_and_then_a_range(crawler):
    rig = crawler()
    ops.analyze()
    ops.clean_step()  # the worst
    assert sum(worst_mm(played(rig), [run]) < 1 for run in RUNS) == 1
    ops.clean_range(start=0, end=60)
    assert slip_mm(rig) < 1


@pytest.mark.slow
def test_rigifys_hands_are_held_in_ik_and_in_fk(crawler):
    rig, _ = rigify_walk(fk=False)
    source = crawler(1)
    bpy.context.view_layer.objects.active = rig
    ops.retarget(source=source.name)
    bones, names = rig.pose.bones, ("DEF-hand.L", "DEF-hand.R")
    assert slip_mm(rig, names) < 3
    start, end = map(round, rig.animation_data.action.frame_range)
    for frame in range(start, end + 1):
        bpy.context.scene.frame_set(frame)
        bones["hand_ik.L"].matrix = bones["hand_fk.L"].matrix
        for channel in ("location", "rotation_quaternion"):
            bones["hand_ik.L"].keyframe_insert(channel)
    for frame in range(start, end + 1):
        bones["root"].location = 0, -0.002 * frame, 0
        bones["root"].keyframe_insert("location", frame=frame)
    bones["upper_arm_parent.L"]["IK_FK"] = 0.0
    bones["upper_arm_parent.L"].keyframe_insert('["IK_FK"]', frame=start)
    before = all_keys(rig)
    assert slip_mm(rig, names) > 25
    ops.clean()
    assert slip_mm(rig, names) < 2, rig.footslip.outcome
    after = all_keys(rig)
    changed = {path.split('"')[1] for path, k in after if after[path, k] != before.get((path, k))}
    assert {"hand_ik.L", "forearm_fk.R"} <= changed
    assert not any(name.startswith(("DEF-", "ORG-", "MCH-")) for name in changed)
