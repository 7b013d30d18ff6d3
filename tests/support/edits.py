"""Run edits, and measure them on saved files with the reference reader."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from footslip_addon.edit.catalogue import EDITS
from footslip_addon.edit.one_skeleton import on_skeleton_of
from footslip_addon.edit.result import EditInput
from footslip_addon.motion import rotations as rot
from footslip_addon.slip.measure.report import analyze

from .samples import gait_of, opened, real
from .scoring import Scored

S_CURVE = "0,0; 2,-1; 4,0; 6,1; 8,0"
STILL_JOINT = 10.0  # rad/s²; a calmer joint is held to this, since zero times 1.5 allows nothing
NEAR = 0.5  # seconds each side of a seam


def edited(name, *gaits, **options):
    sources = EditInput(list(gaits), list("abcdefgh"[: len(gaits)]), np.arange(len(gaits[0].clip)))
    return EDITS[name].run(sources, EDITS[name].settings(**options))


@cache
def capture(name):
    return opened(real(name))


def accelerations(clip, seconds):
    """(frames, joints) in rad/s², over steps of this length or else of one frame."""
    step = max(round(seconds * clip.fps), 1)
    spin = rot.to_rotvec(rot.between(clip.rotations[:-step], clip.rotations[step:]))
    change = np.linalg.norm(spin[step:] - spin[:-step], axis=-1) * (clip.fps / step) ** 2
    return np.pad(change, ((step, step), (0, 0)))


def seam_ratio(result, sources, seconds):
    """The worst joint's peak near a seam, over that joint's own peak in the sources."""
    clip, seams = result.clip, np.array(result.seams)
    if loop := result.gait.loop:
        clip, seams = loop.unroll(clip), np.append(seams, 0) + loop.margin / clip.fps
    near = np.abs(clip.times[:, None] - seams).min(axis=1) < NEAR if len(seams) else slice(None)
    peaks = np.max([accelerations(each.clip, seconds).max(axis=0) for each in sources], axis=0)
    return (accelerations(clip, seconds)[near].max(axis=0) / np.maximum(peaks, STILL_JOINT)).max()


def written(source, result, folder):
    """The path of the result, saved as the command saves it."""
    change = source.changed_to(result.after_rest(source.clip[: source.first_frame]))
    source.file.write([change], path := Path(folder, "out.bvh"))
    return path


@cache
def _labels(name):
    return Scored(real(name), capture(name).first_frame)


def _snap(labels):
    """In rad/s², so that clips of different rates compare."""
    return labels.snap(labels.joints) * (labels.fps / max(round(0.05 * labels.fps), 1)) ** 2


def scored_layer(name, *files, **options):
    """An edit that keeps the first file's timing, against the labels of that file."""
    first, result = capture(files[0]), edited(name, *(capture(f).gait for f in files), **options)
    labels = _labels(files[0])
    with tempfile.TemporaryDirectory() as folder:
        path = written(first, result, folder)
        return labels.score(real(files[0]), path) | {"joints": (labels.joints, labels.read(path))}


def scored_edit(name, *files, **options):
    """Slip is that of the saved file: as `inspect` finds it, and in independently labelled runs."""
    captures = [capture(file) for file in files]
    gaits = [each.gait for each in captures]
    result, first = edited(name, *gaits, **options), captures[0]
    with tempfile.TemporaryDirectory() as folder:
        saved = opened(path := written(first, result, folder))
        labels = Scored(path, saved.first_frame)
    assert len(saved.gait.clip) == len(result.clip)
    gaits[1:] = [
        each
        if len(each.clip.skeleton) == len(result.clip.skeleton)
        else on_skeleton_of(gaits[0], each, files)
        for each in gaits[1:]
    ]
    return {
        "slip": analyze(saved.gait).spread("slip_mm")["mean"],
        "labelled slip": np.mean(labels.slips_mm(labels.joints) or [np.inf]),
        "seam": seam_ratio(result, gaits, 0),
        "seam over 50 ms": seam_ratio(result, gaits, 0.05),
        "knee snap": _snap(labels) / max(_snap(_labels(file)) for file in files),
        "result": result,
    }


def spoiled(clip, seed, degrees=0.5, mm=2.0, spikes=0.01):
    """Jitter on each axis of every joint, and on some frames a spike of 5° to 20°, or 2 to 8 cm."""
    random, out = np.random.default_rng(seed), clip.copy()

    def noise(shape, size, spike):
        ways = rot.unit(random.normal(size=(*shape, 3))) * random.uniform(10, 40, (*shape, 1))
        return size * random.normal(size=(*shape, 3)) + spike * ways * (
            random.random((*shape, 1)) < spikes
        )

    turns = noise(clip.rotations.shape[:2], np.radians(degrees), np.radians(0.5))
    out.rotations[:] = rot.multiply(rot.from_rotvec(turns), clip.rotations)
    out.translations[:, 0] += noise((len(clip),), mm / 1e3, 0.002)
    return out


def filter_scores(true, noisy, filtered):
    """The shares of the error that is gone, and of the landing's peak that is kept."""

    def places(clip):
        return np.sqrt(
            np.mean((true.with_clip(clip).pose.positions() - true.pose.positions()) ** 2)
        )

    def turns(clip):
        return np.sqrt(np.mean(rot.angle_between(clip.rotations, true.clip.rotations) ** 2))

    def peak(clip, joints):
        path = true.with_clip(clip).pose.positions(joints)[..., 2].mean(axis=1)
        return ((path[4:] - 2 * path[2:-2] + path[:-4])[landing]).max()

    flight = ~true.contacts.down.any(axis=(1, 2))
    top = int((true.pose.position(0)[:, 2] * flight).argmax())
    touch = top + int(flight[top:].argmin())
    landing = slice(touch - round(0.1 * true.clip.fps), touch + round(0.25 * true.clip.fps))
    ankles = [leg.ankle for leg in true.legs]
    return {
        "places": 1 - places(filtered) / places(noisy),
        "turns": 1 - turns(filtered) / turns(noisy),
        "hips": peak(filtered, [0]) / peak(true.clip, [0]),
        "ankles": peak(filtered, ankles) / peak(true.clip, ankles),
    }


def slip_mm(result):
    """The mean, with contacts that are found afresh."""
    return analyze(gait_of(result.clip)).spread("slip_mm")["mean"]


def energy_above(values, cutoff):
    """The share of it. `cutoff` is in cycles a frame."""
    power = (np.abs(np.fft.fft(values, axis=0)) ** 2).sum(axis=1)
    return power[np.abs(np.fft.fftfreq(len(values))) > cutoff].sum() / power.sum()
