import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.formats.motion_file import NoMotionError
from footslip_addon.motion.clip import Pose
from footslip_addon.slip.measure.report import analyze

from ...support.fbx import Builder, record
from ...support.fbx_characters import UNREAL_NAMES, mixamo, source, unreal
from ...support.samples import beside, opened, real
from .rigs import R, S, T, positions, random_chain, read, stick

U = np.arange(31) / 30


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.fbx"


@pytest.mark.parametrize("seed", range(12))
def test_the_whole_transform(seed, path):
    builder, true = random_chain(seed)
    assert positions(builder.save(path, text=seed % 3 == 1)) == pytest.approx(true, abs=1e-4)


@pytest.mark.parametrize("ending", [b"\r\n", b"\r"])
def test_line_endings(ending, path):
    builder, true = random_chain(0)
    path.write_bytes(builder.save(path, text=True).read_bytes().replace(b"\n", ending))
    assert positions(path) == pytest.approx(true, abs=1e-4)


@pytest.mark.parametrize("layout", [mixamo, unreal])
def test_characters(layout, tmp_path):
    capture, clip = opened(layout().save(tmp_path / "WALK.FBX")), source()
    names, is_mixamo = capture.clip.skeleton.names, layout is mixamo
    own = [f"mixamorig7:{n}" if is_mixamo else UNREAL_NAMES.get(n, n) for n in clip.skeleton.names]
    joints = list(map(names.index, own))
    assert Pose(capture.clip).positions(joints) == pytest.approx(Pose(clip).positions(), abs=1e-4)
    rest = capture.clip.skeleton.rest_positions()[joints]
    assert rest == pytest.approx(clip.skeleton.rest_positions(), abs=1e-6)
    found = names[0], capture.space.up, *capture.file.clip_names, names[capture.legs[0].ankle]
    assert found == (
        ("mixamorig7:Hips", "Y", "mixamo.com", "mixamorig7:LeftFoot")
        if is_mixamo
        else ("root", "Z", "Unreal Take", "foot_l")
    )
    assert capture.file.modelled and capture.space.metres_per_unit == 0.01


WEIGHTS = np.array([5000 << 16 | 5000], "<u4").view("<f4")[0]
U_HALF = np.array([min(np.roots([1, -1.5, 1.5, -u]), key=lambda r: abs(r.imag)).real for u in U])


@pytest.mark.parametrize(
    ("flags", "tangents", "true"),
    [
        (0x4, (0, 0, 0, 0), 6 * U),
        (0x2, (0, 0, 0, 0), 6.0 * (U == 1)),
        (0x102, (0, 0, 0, 0), 6.0 * (U > 0)),
        (0x408, (0, 18, 0, 0), 6 * U**3),
        (0x108, (0, 0, 0, 0), 6 * U),
        (0x6108, (0, 0, 0, 0), 18 * U**2 - 12 * U**3),
        (0x208, (1, 0, 0, 0), 18 * U**2 - 12 * U**3),
        (0x3000408, (0, 0, WEIGHTS, 0), 18 * U_HALF**2 - 12 * U_HALF**3),
    ],
)
@pytest.mark.parametrize("text", [False, True])
def test_keys(flags, tangents, true, text, path):
    builder, top, _, layer = stick()
    builder.node(layer, top, T, {"X": builder.curve([0, 1], [0, 6], flags, tangents)})
    assert positions(builder.save(path, text))[:, 0, 0] == pytest.approx(true, abs=1e-5)


def test_values_without_curves(path):
    builder = Builder(template={T: (1, 2, 3)})
    top, layer = builder.model("top"), builder.take("one", 0, 1)[1]
    builder.model("end", top)
    builder.node(layer, top, T, {"X": builder.curve([0, 1], [7, 7])}, {"Y": 8.0})
    assert positions(builder.save(path))[5] == pytest.approx(np.array([[7, 8, 3], [8, 10, 6]]))


@pytest.mark.parametrize(
    ("settings", "key_rate", "fps"),
    [
        ({"TimeMode": 11}, 24, 24),
        ({"TimeMode": 11}, 30, 30),
        ({"TimeMode": 6}, 120, 120),
        ({"TimeMode": 6}, 20, 20),
        ({"TimeMode": 6}, 15, 30),
        ({"TimeMode": 0}, 50, 50),
        ({"TimeMode": 9}, 30 / 1.001, 30 / 1.001),
        ({"TimeMode": 14, "CustomFrameRate": 12.5}, 12.5, 12.5),
        ({"version": 7700, "second": 141_120_000}, 30, 30),
    ],
)
def test_rates(settings, key_rate, fps, path):
    seconds = np.arange(41) / key_rate
    builder, top, _, layer = stick(seconds[-1], **settings)
    builder.node(layer, top, T, {"X": builder.curve(seconds, seconds)})
    clip = read(builder.save(path)).read(0).clip
    assert clip.fps == pytest.approx(fps, rel=1e-9)
    assert clip.translations[:, 0, 0] == pytest.approx(
        np.arange(round(40 * fps / key_rate) + 1) / fps
    )


@pytest.mark.parametrize(
    ("span", "true", "notes"), [((1, 2), (1, 2), 1), ((0, 0), (0, 3), 0), ((-1, 9), (0, 3), 0)]
)
def test_spans(span, true, notes, path):
    builder, top, *_ = stick()
    seconds = np.arange(91) / 30
    builder.node(builder.take("two", *span)[1], top, T, {"X": builder.curve(seconds, seconds)})
    file = read(builder.save(path))
    assert file.clip_names == ["two"] and len(file.read(0).notes) == notes
    assert file.read(0).clip.translations[[0, -1], 0, 0] == pytest.approx(true)


@pytest.mark.parametrize(
    ("channel", "upper", "properties", "true"),
    [
        (T, 4, {"Weight": 50.0}, (4, 1, 0)),
        (T, 4, {"BlendMode": 1}, (4, 1, 0)),
        (T, 4, {"BlendMode": 2, "Weight": 25.0}, (2.5, 1, 0)),
        (T, 4, {"Mute": 1}, (2, 1, 0)),
        (R, 176, {"Weight": 50.0}, (0, 0, 1)),
        (R, 88, {"RotationAccumulationMode": 1}, (0, 0, 1)),
        (S, 9, {"Weight": 50.0}, (0, 6, 0)),
    ],
)
def test_layers(channel, upper, properties, true, path):
    builder, top, stack, base = stick()
    for layer, value in ((base, 2), (builder.layer(stack, **properties), upper)):
        builder.node(layer, top, channel, {"XY"[channel == S]: builder.curve([0, 1], [value] * 2)})
    assert positions(builder.save(path))[9, 1] == pytest.approx(true, abs=1e-6)


def test_cycling_curves_are_refused(path):
    builder, top, _, layer = stick()
    cycle = [record("Post-Extrapolation", children=[record("Type", "R")])]
    curves = {"X": builder.curve([0, 0.5], [0, 1], more=cycle), "Y": builder.curve([0, 1], [0, 1])}
    builder.node(layer, top, T, curves)
    with pytest.raises(FootslipError, match=r"cycles.*baked"):
        positions(builder.save(path))


@pytest.mark.parametrize(
    ("name", "end", "is_joint"),
    [("Armature", 5, False), ("Armature", 6, True), ("a:Root", 5, True)],
)
def test_a_null_above_the_bones(name, end, is_joint, path):
    builder = Builder()
    null, layer = builder.model(name, subtype="Null"), builder.take("one", 0, 1)[1]
    builder.node(layer, null, T, {"X": builder.curve([0, 1], [5, end])})
    builder.node(layer, builder.model("hips", null), T, {"X": builder.curve([0, 1], [0, 1])})
    assert read(builder.save(path)).skeleton.names == (name,) * is_joint + ("hips",)
    assert positions(path)[-1, -1] == pytest.approx((end + 1, 0, 0))


def test_skeletons_without_bones(path):
    builder = Builder()
    hips = builder.model("hips", subtype="Null")
    with pytest.raises(NoMotionError):
        read(builder.save(path))
    for side in "lr":
        model = hips
        for part in ("thigh", "shin", "foot"):
            model = builder.model(f"{part}_{side}", model, subtype="Null")
    assert len(read(builder.save(path)).skeleton) == 7
    builder.skin({hips: np.eye(4)})
    assert read(builder.save(path)).skeleton.names == ("hips",)


@pytest.mark.parametrize(("bound", "true"), [(2, (2, 0, 0)), (200, (2, 0, 0)), (0, (0, 2, 0))])
def test_the_bind_pose_is_the_rest_pose_at_the_skeleton_s_size(bound, true, path):
    builder, matrix = Builder(), np.eye(4)
    top, matrix[:3, 3] = builder.model("top"), (bound, 0, 0)
    builder.skin({top: np.eye(4), builder.model("end", top, {T: (0, 2, 0)}): matrix})
    assert read(builder.save(path)).skeleton.offsets[1] == pytest.approx(true)


def test_a_capture_agrees_with_its_bvh():
    """Blender's exporter dropped some of its keys, which moves the toes by up to 4.5 mm."""
    fbx, bvh = opened(beside("formats/cmu_07_01.fbx")), opened(real("cmu/07_01.bvh"))
    joints = map(fbx.clip.skeleton.names.index, bvh.clip.skeleton.names)
    gaps = np.linalg.norm(Pose(fbx.clip).positions(joints) - Pose(bvh.clip).positions(), axis=2)
    assert gaps.max() < 0.005 and gaps.mean() < 0.001
    for measure in ("slip_mm", "slip_per_step_mm"):
        one, other = (analyze(each.gait).spread(measure)["mean"] for each in (fbx, bvh))
        assert one == pytest.approx(other, abs=1)
