from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.formats.fbx.rig import ORDERS, XYZ, from_degrees, to_degrees
from footslip_addon.motion import rotations as rot
from footslip_addon.motion.clip import BATCH, Pose

from ...support.fbx import SECOND, parse
from ...support.fbx_characters import clean_file, mixamo, unreal
from ...support.samples import beside, opened
from .rigs import R, T, positions, random_chain, read, stick, write

REAL = ["cmu_07_01", "gmd_generated", "maya_ascii", "pab_walk"]


@pytest.fixture
def paths(tmp_path):
    return tmp_path / "a.fbx", tmp_path / "b.fbx"


def shifted(file, index=0):
    clip = file.read(index).clip.copy()
    clip.translations[:, 0] += (1, 2, 3)
    return clip


def sound(path):
    """Its records, once its counts and connections are found to be true."""
    top = parse(path.read_bytes())
    kinds = Counter(name for name, _, _ in top["Objects"])
    stated = {v[0]: children[0][1][0] for name, v, children in top["Definitions"] if children}
    assert +Counter(stated) == kinds and top["Definitions"][0][1] == [kinds.total()]
    ids = [values[0] for _, values, _ in top["Objects"]]
    assert len(set(ids)) == len(ids) and path.stat().st_size % 16 == 0
    assert {each for _, values, _ in top["Connections"] for each in values[1:3]} <= {0, *ids}
    return top


@pytest.mark.parametrize("name", [*REAL, "binary", "text"])
def test_no_change_gives_the_same_bytes(name, paths):
    path, out = paths
    path = beside(f"formats/{name}.fbx") if name in REAL else mixamo().save(path, name == "text")
    file = read(path)
    write(file, {0: file.read(0).clip}, out)
    assert out.read_bytes() == path.read_bytes()


@pytest.mark.parametrize("seed", range(12))
def test_any_change_reads_back(seed, paths):
    path, out = paths
    file, random = read(random_chain(seed)[0].save(path, seed % 2)), np.random.default_rng(seed)
    clip = shifted(file)
    clip.rotations[:, seed % 4] = rot.unit(random.normal(size=(len(clip), 4)))
    clip = replace(clip[:4], fps=50.0) if seed % 3 == 0 else clip
    write(file, {0: clip}, out)
    again = read(out).read(0).clip
    assert Pose(again).positions() == pytest.approx(Pose(clip).positions(), abs=1e-3)
    assert rot.angle_between(again.rotations, clip.rotations).max() < 1e-5
    assert again.fps == clip.fps


def test_a_change_late_in_a_long_take_reads_back(paths):
    (path, out), (builder, top, _, layer) = paths, stick(stop := BATCH / 30)
    builder.node(layer, top, R, {"X": builder.curve([0, stop], [0, 90])})
    file = read(builder.save(path))
    clip = file.read(0).clip
    assert Pose(clip).position(1)[-1] == pytest.approx((0, 0, 1), abs=1e-6)
    clip.translations[-9:, 1], clip.rotations[-5:, 0] = (1, 2, 3), rot.IDENTITY
    write(file, {0: clip}, out)
    np.testing.assert_allclose(positions(out), Pose(clip).positions(), atol=1e-5)


@pytest.mark.parametrize("layout", [mixamo, unreal])
def test_cleaning_changes_only_curves(layout, paths):
    path, out = paths
    [(_, result)] = clean_file(layout().save(path), out)
    assert result.before_mm > 40 and result.after_mm < 2
    assert opened(out).gait.points == pytest.approx(result.gait.points, abs=1e-4)
    before, after = sound(path), sound(out)
    changed = [
        old for old, new in zip(before["Objects"], after["Objects"], strict=False) if old != new
    ]
    assert {name for name, _, _ in changed} == {"AnimationCurve"} and len(changed) <= 45
    assert after["Connections"][: len(before["Connections"])] == before["Connections"]
    assert all(before[name] == after[name] for name in ("GlobalSettings", "Takes"))


@pytest.mark.parametrize("text", [False, True])
def test_channels_gain_curves(text, paths):
    (path, out), (builder, top, _, layer) = paths, stick()
    builder.node(layer, top, T, {"X": builder.curve([0, 1], [0, 1])})
    file = read(builder.save(path, text))
    clip = shifted(file)
    clip.rotations[:, 0] = rot.about_axis(rot.UP, np.linspace(0, 9, len(clip)))
    for _ in range(2):  # writing leaves the opened file as it was
        write(file, {0: clip}, out)
    assert positions(out) == pytest.approx(Pose(clip).positions(), abs=1e-5)
    assert text or [name for name, _, _ in sound(out)["Objects"]].count("AnimationCurve") == 6


@pytest.mark.parametrize("shared", ["curve", "node", "layer"])
@pytest.mark.parametrize("changed", [[0], [0, 1]])
def test_what_takes_share_is_left_alone(shared, changed, paths):
    (path, out), (builder, top, _, layer) = paths, stick()
    stack, other = builder.take("two", 0, 1)
    curves = {"X": builder.curve([0, 1], [0, 1])}
    node = builder.node(layer, top, T, curves)
    if shared == "curve":
        builder.node(other, top, T, curves)
    else:
        builder.link(*((node, other) if shared == "node" else (layer, stack)))
    file = read(builder.save(path))
    if shared == "layer":
        with pytest.raises(FootslipError, match="shares a layer"):
            write(file, {k: shifted(file, k) for k in changed}, out)
        assert not out.exists()
        return
    write(file, {k: shifted(file, k) for k in changed}, out)
    sound(out)
    for k in range(2):
        true = positions(path, k) + np.array([1, 2, 3]) * (k in changed)
        assert positions(out, k) == pytest.approx(true, abs=1e-5)


def test_layers_are_merged(paths):
    (path, out), (builder, top, stack, base) = paths, stick()
    for layer, channel in ((base, R), (builder.layer(stack, Weight=50.0), T)):
        builder.node(layer, top, channel, {"X": builder.curve([0, 1], [0, 4])})
    file = read(builder.save(path))
    assert [note.code for note in write(file, {0: shifted(file)}, out)] == ["fbx_layers_merged"]
    assert sound(out) and positions(out) - positions(path) == pytest.approx(
        np.full((31, 2, 3), (1, 2, 3))
    )


def test_keys_outside_the_span_stay(paths):
    (path, out), (builder, top, _, layer) = paths, stick()
    builder.node(layer, top, T, {"X": builder.curve([-1, 0.5, 2], [5, 6, 7], 0x2)})
    file = read(builder.save(path))
    write(file, {0: shifted(file)}, out)
    curve = next(
        children for name, _, children in sound(out)["Objects"] if name == "AnimationCurve"
    )
    keys = {name: values[0] for name, values, _ in curve}
    assert keys["KeyValueFloat"] == (5, *[6] * 15, *[7] * 16, 7)
    assert keys["KeyTime"][::32] == (-SECOND, 2 * SECOND)
    assert (keys["KeyAttrFlags"], keys["KeyAttrRefCount"]) == ((0x2, 0x104, 0x2), (1, 31, 1))


@pytest.mark.parametrize("only", [False, True])
def test_retiming_one_take(only, paths):
    (path, out), (builder, top, _, layer) = paths, stick()
    for each in (layer, builder.take("two", 0, 1)[1]):
        builder.node(each, top, T, {"X": builder.curve([0, 1], [0, 1])})
    file = read(builder.save(path))
    clip = replace(file.read(1).clip[:21], fps=40.0)
    write(file, {1: clip}, out, only)
    again, takes = read(out), sound(out)["Takes"]
    assert again.clip_names == ["one", "two"][only:] and takes[0][1] == again.clip_names[:1]
    assert len(takes) == 3 - only and takes[-1][2][0][1] == [0, SECOND // 2]
    rates = [again.read(k).clip.fps for k in range(2 - only)]
    assert rates == [30, 40][only:]
    assert positions(out, 1 - only) == pytest.approx(Pose(clip).positions(), abs=1e-6)


@pytest.mark.parametrize("order", [XYZ, *ORDERS.values()])
def test_angles_run_on_through_gimbal_lock_and_whole_turns(order):
    true = np.array([400.0, -20, 170]) + np.linspace(0, 1, 200)[:, None] * (500, -700, 610)
    assert to_degrees(from_degrees(true, order), order, true[0]) == pytest.approx(true, abs=1e-5)
