import io
import re
from urllib.parse import unquote_to_bytes

import numpy as np
import pytest

from footslip_addon.errors import FootslipError
from footslip_addon.formats.bvh import reader
from footslip_addon.formats.bvh.convert import to_bvh, to_motion
from footslip_addon.formats.bvh.decimals import write_rows
from footslip_addon.formats.bvh.file import write_bvh
from footslip_addon.formats.bvh.reader import parse_bvh, read_bvh
from footslip_addon.formats.space import Space

CLEAN = """HIERARCHY
ROOT a
{
  OFFSET 0.0 0.0 0.0
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT b
  {
    OFFSET 0.0 1.5 0.0
    CHANNELS 3 Zrotation Xrotation Yrotation
    End Site
    {
      OFFSET 0.0 2.0 0.0
    }
  }
}
MOTION
Frames: 2
Frame Time: 0.04
1.0 2.0 3.0 4.0 5.0 6.0 7.0 8.0 9.0
0.5 0.5 0.5 0.5 0.5 0.5 0.5 0.5 0.25
"""
SIX = "CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation"
HEAD, ROWS = CLEAN.split("0.04\n")

SAVED_OTHERWISE = {
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "empty rows": CLEAN.replace("\n", "\n \n"),
    "tabs": CLEAN.replace(" ", "\t"),
    "lower case": CLEAN.lower(),
    "title": "Take 3: root motion\nby the lab\n\n" + CLEAN,
    "comments": CLEAN.replace("MOTION\n", "# note\nMOTION\n// note\n"),
    "braces on the line": re.sub(r"\n *\{", " {", CLEAN),
    "decimal commas": CLEAN.replace(".", ","),
    "commas between": HEAD + "0.04\n" + ROWS.replace(" ", ","),
    "semicolons between": HEAD + "0.04\n" + ROWS.replace(" ", ";").replace(".", ","),
    "short numbers": CLEAN.replace("0.04", ".04").replace("0.25", "2.5e-01"),
    "too few declared": CLEAN.replace("Frames: 2", "Frames: 1"),
    "too many declared": CLEAN.replace("Frames: 2", "Frames: 99999999999"),
    "wrapped rows": CLEAN.replace("6.0 ", "6.0\n").replace("0.5 0.5 0.25", "\n0.5 0.5 0.25"),
}

DAMAGED = {
    "cut-off row": (CLEAN[:-10], 20, "cut off"),
    "long row": (CLEAN.replace("9.0", "9.0 1.0"), 19, "too long"),
    "NaN offset": (CLEAN.replace("1.5", "NaN"), 8, "NaN is not a finite number"),
    "word beside NaN": (CLEAN.replace("5.0 6.0", "nan nanny"), 19, "found 'nanny'"),
    "infinite offset": (CLEAN.replace("1.5", "inf"), 8, "not a finite number"),
    "huge": (CLEAN.replace("0.25", "1e300"), 20, "limit"),
    "word": (CLEAN.replace("5.0", "five"), 19, "expected a number"),
    "zero frame time": (CLEAN.replace("0.04", "0"), 18, "frame time"),
    "no frame time": (CLEAN.replace("Frame Time: 0.04\n", ""), 18, "Frame Time"),
    "no frames": (HEAD + "0.04\n", 18, "no frames"),
    "brace missing": (CLEAN.replace("  }\n}", "  }"), 15, "unbalanced braces"),
    "brace extra": (CLEAN.replace("MOTION", "}\nMOTION"), 16, "unbalanced braces"),
    "opening brace missing": (CLEAN.replace("b\n  {", "b"), 7, "unbalanced braces"),
    "unknown channel": (CLEAN.replace("3 Zrotation", "3 Wrotation"), 9, "Wrotation"),
    "cut-off hierarchy": (CLEAN[: CLEAN.index("JOINT")], 5, "ends before"),
    "offset twice": (CLEAN.replace("1.5 0.0", "1.5 0.0 OFFSET 1 1 1"), 8, "b has OFFSET twice"),
    "late channels": (CLEAN.replace(SIX, "").replace("  }\n}", f"  }} {SIX}\n}}"), 14, "must come"),
    "underscore": (CLEAN.replace("5.0", "5_0"), 19, "expected a number"),
    "only separators": (HEAD + "0.04\n;;\n", 19, "cut off"),
    "empty": ("", None, "empty"),
    "not BVH": ("v 1 2 3\nf 1 2 3\n", None, "not a BVH"),
}


@pytest.mark.parametrize("form", SAVED_OTHERWISE)
def test_a_file_as_people_save_it_reads_like_a_clean_one(form, tmp_path):
    (tmp_path / "a.BVH").write_bytes(SAVED_OTHERWISE[form].encode())
    file = read_bvh(tmp_path / "a.BVH")
    assert file.joints == parse_bvh(CLEAN).joints
    assert file.fps == 25
    np.testing.assert_array_equal(file.values, [range(1, 10), [0.5] * 8 + [0.25]])
    assert bool(file.notes) == ("declared" in form)


@pytest.mark.parametrize("fault", DAMAGED)
def test_damage_is_named_with_its_file_and_line(fault, tmp_path):
    text, line, cause = DAMAGED[fault]
    (tmp_path / "bad.bvh").write_text(text)
    with pytest.raises(FootslipError, match=f"bad.bvh.*{cause}") as raised:
        read_bvh(tmp_path / "bad.bvh")
    assert raised.value.line == line


MISSING = "nan NaN -nan NAN -nan(ind) nan(0x8000) nanq 1.#QNAN -1.#IND00 1.#QNAN0e+000 -1.#J inf"
MISSING += " -Infinity +INF 1.#INF None"


@pytest.mark.parametrize("word", MISSING.split())
@pytest.mark.parametrize(("point", "between"), [(".", " "), (".", ","), (",", " "), (",", ";")])
def test_a_missing_value_is_read_as_nan(word, point, between):
    rows = [[word] * 9, [word, *[f"0{point}5"] * 7, word]]
    file = parse_bvh(HEAD + "0.04\n" + "\n".join(between.join(row) for row in rows))
    np.testing.assert_array_equal(file.values, [[np.nan] * 9, [np.nan, *[0.5] * 7, np.nan]])


def test_random_damage_never_raises_anything_else():
    rng, refused = np.random.default_rng(3), 0
    for _ in range(1500):
        start, length = rng.integers(len(CLEAN)), rng.integers(12)
        junk = "".join(rng.choice(list("{}\n ,;.-e9x²\0"), rng.integers(4)))
        try:
            assert np.isfinite(
                parse_bvh(CLEAN[:start] + junk + CLEAN[start + length :]).values
            ).all()
        except FootslipError:
            refused += 1
    assert refused > 500


def test_names_keep_their_spaces_and_letters():
    assert (
        parse_bvh(CLEAN.replace("JOINT b", "JOINT Bip01 左 Thigh")).joints[1].name
        == "Bip01 左 Thigh"
    )


# Trail bytes that are {, }, a backslash, a bracket, 0x85 and 0xA0; and a space of Unicode's.
NAMES = [name.encode("shift_jis") for name in ("ボーン", "本", "マ", "ソ腕", "ュあ", "縲\u4e00")]
NAMES += [b"\xe3\x80\x80\x83{", "Fuß 1".encode("latin-1"), "左\u3000足".encode()]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("brace", [b"\r\n{", b" {", b"{"])
def test_names_keep_their_bytes(name, brace, tmp_path):
    (path := tmp_path / "a.bvh").write_bytes(CLEAN.encode().replace(b"b\n  {", name + brace))
    clip = to_motion(file := read_bvh(path)).clip
    assert unquote_to_bytes(clip.skeleton.names[1]) == name
    write_bvh(to_bvh(clip, file, Space()), path)
    assert b"JOINT " + name + b"\n" in path.read_bytes()


def test_the_digest_of_other_bytes_is_the_one_that_rendered_sets_have():
    kept, lost = (parse_bvh(CLEAN.replace("T b", f"T {name}")) for name in ("\udc8d", "\ufffd"))
    assert kept.digest() == lost.digest()


def test_a_given_rate_replaces_a_zero_frame_time():
    assert parse_bvh(CLEAN.replace("0.04", "0"), fps=50).fps == 50


RATES = {".0083333": 120, "0.0333": 30, "0.033367": 29.97, "0.04": 25, "0.02": 50, "0.004": 250}
RATES |= {"0.033000": 30.303, "0.008000": 125, "0.03000": 33.33, "0.025": 40, "0.035": 28.571}
RATES |= {"0.08": 12.5, "0.083": 12}
INFERRED = {"0.017": 60, "0.016": 60, "0.033": 30, "0,033": 30, "3.3e-2": 30, "0.03": 30}
INFERRED |= {"0.042": 24, "0.041": 24, "0.008": 120, "0.011": 90, "0.0042": 240}


@pytest.mark.parametrize(("frame_time", "fps"), (RATES | INFERRED).items())
def test_rounded_frame_times_give_the_intended_rate_and_are_kept(frame_time, fps, tmp_path):
    file = parse_bvh(CLEAN.replace("0.04", frame_time))
    assert file.fps == pytest.approx(fps, abs=0.004)
    assert [note.code for note in file.notes] == ["rate_inferred"] * (frame_time in INFERRED)
    write_bvh(to_bvh(to_motion(file).clip, file, Space()), tmp_path / "a.bvh")
    again = read_bvh(tmp_path / "a.bvh")
    assert (again.fps, again.frame_time) == (file.fps, float(frame_time.replace(",", ".")))


def test_a_rate_that_was_given_is_not_taken_for_a_usual_one(tmp_path):
    write_bvh(parse_bvh(CLEAN, fps=125), tmp_path / "a.bvh")
    assert read_bvh(tmp_path / "a.bvh").fps == 125


def test_rows_are_read_across_chunks(monkeypatch):
    monkeypatch.setattr(reader, "CHUNK", 12)
    for form in ("wrapped rows", "empty rows", "no last newline"):
        assert np.array_equal(parse_bvh(SAVED_OTHERWISE[form]).values, parse_bvh(CLEAN).values)
    with pytest.raises(FootslipError, match="line 20"):
        parse_bvh(CLEAN.replace("0.25", "x"))


def test_rows_are_written_as_printf_writes_them():
    rng, out = np.random.default_rng(0), io.BytesIO()
    values = rng.normal(size=(300, 7)) * 10.0 ** rng.integers(-8, 9, (300, 7))
    values[0] = -0.0, -4e-7, 999.9999996, -1000, 1e6, -0.5, 1000.000001
    for rows in (values, np.array([[np.nan, -1e12]])):
        write_rows(rows, out)
    wanted = [" ".join(f"{round(v, 6) + 0.0:.6f}" for v in row) for row in values.tolist()]
    assert out.getvalue().decode().splitlines() == [*wanted, "nan -1000000000000.000000"]


def test_limits(tmp_path, monkeypatch):
    with pytest.raises(FootslipError, match="nest deeper than the limit of 200"):
        parse_bvh("HIERARCHY\nROOT a {\n" + "JOINT b {\n" * 100_000)
    with pytest.raises(FootslipError, match="limit of 2000 joints"):
        parse_bvh("HIERARCHY\nROOT a {\n" + "JOINT b { }\n" * 100_000)
    with (tmp_path / "big.bvh").open("wb") as sparse:
        sparse.truncate(reader.MAX_BYTES + 1)
    with pytest.raises(FootslipError, match="limit of 1000 MB"):
        read_bvh(tmp_path / "big.bvh")
    monkeypatch.setattr(reader, "MAX_JOINT_FRAMES", 3)
    with pytest.raises(FootslipError, match="frames × joints"):
        parse_bvh(CLEAN)
