import random
import re
import shutil
from itertools import combinations

import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.formats.bvh.convert import new_bvh
from footslip_addon.formats.bvh.file import write_bvh
from footslip_addon.motion import rotations as rot
from footslip_addon.slip.measure.steps import measure_steps
from footslip_addon.study.plan.layout import camera_of, distractors, subject_of
from footslip_addon.study.plan.motions import MotionCache
from footslip_addon.study.plan.plan import ClipSpec, Shard
from footslip_addon.study.spec.shots import shot_of
from footslip_addon.study.spec.writer import presets

from ...support.samples import ROOT, real, walk
from ...support.studies import planned

BASE = "motion = 'walk.bvh'\ncamera = 'side'\nrender.seconds = 1.5\ninject.front = [0, 20]\n"


def keys(folder, text, **more):
    return [entry.key for entry in planned(folder, text, **more).entries]


def on_screen(spec, motions):
    """Each joint's place in the picture, from −1 to 1, by a pinhole of 35°."""
    shot = spec.shot
    body = subject_of(shot.characters, spec.times, motions)
    plain = subject_of([character.baseline() for character in shot.characters], spec.times, motions)
    path = camera_of(body, plain, shot.camera, spec.layout.framing)
    seen = rot.unrotate(path.rotations[:, None], body.points - path.positions[:, None])
    slopes = np.tan(np.radians(17.5)) * np.array([shot.render.aspect(), 1])
    return seen[..., :2] / -seen[..., 2:] / slopes, path


@pytest.mark.parametrize(
    "change",
    [
        "seed = 1",
        "stage = 'plain'",
        "character = 'boxes'",
        "character.colour = 'red'",
        "inject.pop = 1",
        "clean = 'kovar'",
        "place.left = 0.01",
        "distractors = 1",
        "second.inject.pop = 0",
        "render.engine = 'eevee'",
        "render.samples = 3",
        "render.blank = 1",
        "render.fps = 25",
        "render.size = '320x240'",
    ],
)
def test_whatever_shows_changes_every_key(change, walk_file):
    assert not set(keys(walk_file.parent, BASE)) & set(keys(walk_file.parent, BASE + change))


def test_what_does_not_show_changes_no_key(walk_file):
    folder, before = walk_file.parent, keys(walk_file.parent, BASE)
    idle = (
        "title = 'x'\nwalk.speed = 2\nclean.fade = 1\ndistractors.colour = 'red'\nrender.fps = 30"
    )
    assert keys(folder, BASE + idle) == before
    (folder / "moved").mkdir()
    (folder / "moved/b.bvh").write_bytes(walk_file.read_bytes().replace(b"\n", b"\r\n"))
    assert keys(folder / "moved", BASE.replace("walk.bvh", "b.bvh")) == before
    assert keys(folder, BASE.replace("[0, 20]", "[30, 20, 10, 0]"))[::-2] == before


def test_the_motions_contents_and_the_versions_are_in_the_key(walk_file):
    folder, before = walk_file.parent, keys(walk_file.parent, BASE)
    assert not set(before) & set(keys(folder, BASE, blender="4.3.3"))
    walk_file.write_text(walk_file.read_text().rstrip() + "1\n")
    assert not set(before) & set(keys(folder, BASE))


def test_a_clip_spec_reaches_the_worker_whole(tmp_path):
    plan = planned(tmp_path, presets()["prazak-cleanup"].read_text(encoding="utf-8"))
    for entry in plan.entries:
        assert vars(ClipSpec.from_json(entry.spec.as_json())) == vars(entry.spec)


def test_shards_deal_out_each_clip_once(tmp_path):
    plan = planned(tmp_path, presets()["prazak-thresholds"].read_text(encoding="utf-8"))
    assert (len(plan.entries), len(plan.clips)) == (80, 76)  # both directions begin at no slip
    for count, first in [(1, 1), (2, 0), (7, 1), (100, 0)]:
        shares = [plan.share(Shard.parse(f"{k}/{count}")) for k in range(first, count + first)]
        assert sorted(entry.key for share in shares for entry in share) == sorted(plan.clips)
        assert np.ptp([len(share) for share in shares]) <= 1
    for text in ("3/2", "1/0", "1", "a/b", "-1/2"):
        with pytest.raises(FootslipError, match="shard must be I/N"):
            Shard.parse(text)


@pytest.mark.parametrize("seed", range(8))
def test_one_framing_holds_every_clip_of_a_random_design(seed, tmp_path):
    rng = random.Random(seed)
    cameras = ["side", "front", "three-quarter", "strawn-still", "strawn-tracking", "follow"]
    plan = planned(
        tmp_path,
        f"""camera.camera = "{[*cameras, "orbit", "dolly"][seed]}"
        camera.locked = {rng.choice(["true", "false"])}
        render = {{ seconds = 2, fps = 10, size = "{rng.choice(["640x480", "480x640"])}" }}
        inject.speed = {sorted(round(rng.uniform(0, 2), 2) for _ in range(3))}
        inject.turn = [{rng.randint(-30, -10)}, -3, 0, 4, {rng.randint(10, 30)}]""",
    )
    assert len({entry.spec.layout for entry in plan.entries}) == 1
    motions = MotionCache()
    assert 0.4 < max(np.abs(on_screen(e.spec, motions)[0]).max() for e in plan.entries) < 1


def test_strawns_cameras_are_the_papers_and_the_same_at_every_level(tmp_path):
    plan, motions = (
        planned(tmp_path, presets()["strawn"].read_text(encoding="utf-8")),
        MotionCache(),
    )
    assert {entry.spec.frames for entry in plan.entries} == {75}
    shots = [on_screen(entry.spec, motions) for entry in plan.entries]
    for (seen, path), (first_seen, first) in zip(
        shots, [shots[0]] * 11 + [shots[11]] * 11, strict=True
    ):
        assert np.array_equal(path.positions, first.positions)
        assert path.positions[:, 1] == pytest.approx(-4.25, abs=0.002)
        if len(path.times) == 1:
            assert np.array_equal(path.rotations, first.rotations)
            assert seen[0] == pytest.approx(first_seen[0], abs=1e-6)
        else:
            assert np.diff(path.positions[:, 0]) * 30 == pytest.approx(2.1)
            assert np.abs(seen[:, 0, 0]).max() < 0.05


def test_a_cameras_options_and_strawns_two_cameras_share_one_distance(tmp_path):
    text = "camera = { camera = 'side', swing = [0, 45, 90] }\nrender.size = ['640x480', '480x640']"
    assert len({entry.spec.layout for entry in planned(tmp_path, text).entries}) == 1
    plan = planned(tmp_path, "camera = ['strawn-still', 'strawn-tracking']\nrender.seconds = 3")
    assert len({entry.spec.layout for entry in plan.entries}) == 1
    assert ["not 4.25" in note for note in plan.notes] == [True, True]


def test_a_level_of_distance_is_kept_or_refused(tmp_path):
    text = "camera.camera = 'side'\ncamera.distance = [2, 8]\n"
    with pytest.raises(FootslipError, match="has the level 2, where the character would leave"):
        planned(tmp_path, text)
    plan = planned(tmp_path, text + "camera.fit = false")
    sides = [on_screen(entry.spec, MotionCache())[1].positions[0, 1] for entry in plan.entries]
    assert sides == pytest.approx([-2, -8], abs=0.002)


def test_pinned_sizes_keep_the_keys_whatever_is_added(tmp_path):
    text = """camera = { camera = "side", distance = 25 }
    stage = { length = 8, width = 4 }
    distractors = { count = 1, clearance = 3 }
    """
    assert keys(tmp_path, text + "inject = { speed = [1, 2], turn = [0, 9] }")[:1] == keys(
        tmp_path, text
    )


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("camera.dolly = ['in', 'out']\ninject.pop = [0, 1]", "camera.dolly has no effect"),
        ("seed = [1, 2]\nrender.engine = 'workbench'", "seed has no effect"),
        ("motion = 'on-the-spot.bvh'\ninject.speed = [1, 2]", "Expect clips of on-the-spot.bvh"),
    ],
)
def test_planning_tells_of_what_will_not_work(text, note, tmp_path):
    shutil.copy(ROOT / "test_scenes/on-the-spot.bvh", tmp_path)
    (found,) = planned(tmp_path, text).notes
    assert found.startswith(note)


@pytest.mark.parametrize("name", presets())
def test_a_preset_needs_no_note(name, tmp_path):
    assert planned(tmp_path, presets()[name].read_text(encoding="utf-8")).notes == []


def test_stairs_get_a_note():
    character = shot_of({"motion.file": str(real("cmu_from_amc/14_22.bvh"))}).characters[0]
    assert "not on level ground" in " ".join(MotionCache().place(character, 4).notes)


def test_a_locked_camera_ignores_the_injection(tmp_path):
    for locked in ("true", "false"):
        plan = planned(tmp_path, f"camera.locked = {locked}\ninject.speed = [1, 0.8]")
        a, b = (on_screen(entry.spec, MotionCache())[1].positions for entry in plan.entries)
        assert np.allclose(a, b) == (locked == "true")


@pytest.mark.parametrize(
    "name", [n for n in presets() if not n.endswith(("views", "crowd", "oesker"))]
)
def test_a_preset_takes_real_captures_by_one_line(name, tmp_path):
    for file in ("02_01.bvh", "07_01.bvh"):
        shutil.copy(real(f"cmu/{file}"), tmp_path)
    text = re.sub('"generated"|"hop"', '"*.bvh"', presets()[name].read_text(encoding="utf-8"))
    plan, motions = planned(tmp_path, text), MotionCache()
    assert len({entry.spec.frames for entry in plan.entries}) == 1
    for entry in plan.entries[:: len(plan.entries) // 5]:
        assert np.abs(on_screen(entry.spec, motions)[0]).max() < 1


def test_every_injection_begins_in_the_same_pose_and_walks_along_x(tmp_path):
    values = {"motion.file": str(real("cmu/02_01.bvh")), "motion.start": 0.7}
    edits = [{}, {"inject.speed": 0.5}, {"inject.turn": 10.0}, {"inject.side": 30.0}]
    shown = []
    for edit in edits:
        done = MotionCache().place(shot_of(values | edit).characters[0], 1.5)
        shown.append(done.gait.pose.positions()[done.excerpt.shown])
    for each in shown[1:]:
        assert each[0] == pytest.approx(shown[0][0], abs=1e-6)
    travel = shown[0][-1, 0] - shown[0][0, 0]
    assert travel[0] > 1.5 > 15 * abs(travel[1])
    assert shown[1][-1, 0, 0] - shown[1][0, 0, 0] == pytest.approx(travel[0] / 2, rel=1e-3)


@pytest.mark.parametrize("start", [0.0, 0.4, 5.0])
def test_a_pop_falls_in_the_part_that_is_shown(start):
    character = shot_of({"motion.start": start, "inject.pop": 20.0}).characters[0]
    popped, plain = (MotionCache().place(each, 0.8) for each in (character, character.baseline()))
    change = rot.angle_between(popped.gait.clip.rotations, plain.gait.clip.rotations).max(axis=1)
    assert popped.excerpt.shown.start < change.argmax() < popped.excerpt.shown.stop
    onset = (change.argmax() - popped.excerpt.shown.start) / 60
    assert popped.pop["seconds"] == pytest.approx(onset, abs=1e-3)


def test_standing_at_the_start_is_skipped_if_asked_and_remarked_on_if_not(tmp_path):
    rows = np.concatenate([np.zeros(180, int), np.arange(200)])
    write_bvh(new_bvh(walk().clip[rows]), tmp_path / "a.bvh")
    values = {"motion.file": str(tmp_path / "a.bvh"), "motion.first_frame": 0, "inject.speed": 0.9}
    character = shot_of(values).characters[0]
    assert "no walking steps" in " ".join(MotionCache().place(character, 2).notes)
    character = shot_of(values | {"motion.skip_standing": True}).characters[0]
    brief, whole = (MotionCache().place(character, seconds) for seconds in (2, 6))
    assert (brief.notes, 180 <= brief.excerpt.first_row + brief.excerpt.shown.start < 205) == (
        (),
        True,
    )
    assert whole.excerpt.shown == slice(19, 380)


def test_the_shortest_motion_sets_every_clips_length(walk_file):
    folder, text = walk_file.parent, "motion = ['generated', 'walk.bvh']\nrender.seconds = "
    plan = planned(folder, text + "5")
    assert [entry.spec.frames for entry in plan.entries] == [90, 90]
    assert plan.notes == ["Every clip is cut to 2.98 s, the length of walk.bvh."]
    assert [entry.spec.frames for entry in planned(folder, text + "[1, 2]").entries] == [
        30,
        60,
    ] * 2
    with pytest.raises(FootslipError, match=r"render.seconds is 5, but .*walk.bvh lasts 2.98 s"):
        planned(folder, text + "[1, 5]")
    with pytest.raises(FootslipError, match="blank leaves none"):
        planned(folder, text + "1\nrender.blank = 15")


def test_a_bad_motion_fails_its_own_cells_and_changes_no_other(walk_file):
    walk_file.with_name("bad.bvh").write_text("HIERARCHY")
    plan = planned(walk_file.parent, BASE.replace("'walk.bvh'", "['bad.bvh', 'walk.bvh']"))
    assert ["bad.bvh" in entry.error for entry in plan.entries] == [True, True, False, False]
    assert [entry.key for entry in plan.entries[2:]] == keys(walk_file.parent, BASE)


@pytest.mark.parametrize(("lanes", "seed"), [("behind", 0), ("both", 1), ("behind", 2)])
def test_distractors_never_meet_or_slip_and_a_larger_count_only_adds_some(lanes, seed, tmp_path):
    text = (
        f"seed = {seed}\nrender.seconds = 2\ndistractors = {{ count = [3, 12], lanes = '{lanes}' }}"
    )
    few, many = (entry.spec for entry in planned(tmp_path, text).entries)
    characters = distractors(many.shot, many.layout.clearance)
    assert characters[:3] == distractors(few.shot, few.layout.clearance)
    done = [MotionCache().place(character, 2) for character in (*characters, *many.shot.characters)]
    hips = [each.subject(many.times).hips for each in done]
    assert min(rot.norm(a - b).min() for a, b in combinations(hips, 2)) > 0.7
    assert (
        max(
            step.slip_per_step_mm
            for each in done
            for step in measure_steps(each.gait)
            if step.stance.whole
        )
        < 2
    )
    assert (min(each[0, 1] for each in hips) < -0.5) == (lanes == "both")
