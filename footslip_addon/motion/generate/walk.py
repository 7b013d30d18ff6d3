"""A generated walk with no slip. The feet are placed first, and the legs are solved to them."""

from dataclasses import dataclass

import numpy as np

from ...options import Settings, option
from .. import rotations as rot
from .. import signals
from ..clip import Clip, Pose, Skeleton, at_rest, sample_times
from ..rotations import Array
from .walk_styles import NATURAL, STIFF, STYLES, Harmonic, WalkStyle

THIGH, SHIN = 0.43, 0.42
ANKLE_HEIGHT = 0.08
HEEL = np.array([0.0, 0.04, -ANKLE_HEIGHT])  # from the ankle; the figure faces −Y
BALL = np.array([0.0, -0.135, -0.06])
HIP = np.array([0.09, 0.0, -0.06])  # the left, from the pelvis
TRACK = 0.065  # of each foot from the centre line

X, Y, Z = np.eye(3)


@dataclass(frozen=True)
class WalkSettings(Settings):
    speed: float = option(1.2, "Speed", "Walking speed", limits=(0.3, 2), unit="m/s")
    seconds: float = option(4.0, "Length", "Length of the walk", limits=(0.1, 3600), unit="s")
    fps: int = option(60, "Frame Rate", "Frames per second", limits=(10, 480), unit="fps")
    arms: str = option(
        "swinging",
        "Arms",
        "What the arms do",
        choices={
            "swinging": "Swing against the legs",
            "down": "Stay by the sides",
            "forward": "Are stretched out in front",
            "flapping": "Are spread, and rise and fall once a stride",
        },
    )
    style: str = option(
        NATURAL,
        "Style",
        "How the legs and pelvis move",
        choices={
            NATURAL: "As in captured walks",
            STIFF: "With low steps and straight knees, as in version 1 study files",
        },
    )


def figure_skeleton() -> Skeleton:
    joints: list[tuple[str, str, Array | tuple[float, float, float]]] = [
        ("Hips", "", (0, 0, THIGH + SHIN + ANKLE_HEIGHT - HIP[2])),
        ("Spine", "Hips", (0, 0, 0.09)),
        ("Chest", "Spine", (0, 0, 0.17)),
        ("Neck", "Chest", (0, 0, 0.24)),
        ("Head", "Neck", (0, -0.01, 0.08)),
    ]
    tips = {"Head": (0.0, 0.0, 0.19)}
    sides = (("Left", 1), ("Right", -1))
    for side, x in sides:
        joints += [
            (f"{side}Shoulder", "Chest", (0.03 * x, 0, 0.19)),
            (f"{side}Arm", f"{side}Shoulder", (0.155 * x, 0, 0)),
            (f"{side}ForeArm", f"{side}Arm", (0, 0, -0.29)),
            (f"{side}Hand", f"{side}ForeArm", (0, 0, -0.25)),
        ]
    for side, x in sides:
        joints += [
            (f"{side}UpLeg", "Hips", HIP * (x, 1, 1)),
            (f"{side}Leg", f"{side}UpLeg", -THIGH * Z),
            (f"{side}Foot", f"{side}Leg", -SHIN * Z),
            (f"{side}ToeBase", f"{side}Foot", BALL),
            (f"{side}Heel", f"{side}Foot", HEEL),
        ]
        tips |= {f"{side}Hand": (0, 0, -0.16), f"{side}ToeBase": (0, -0.065, 0)}
        tips |= {f"{side}Heel": (0, 0.02, 0)}
    names = tuple(name for name, _, _ in joints)
    return Skeleton(
        names,
        tuple(names.index(parent) if parent else -1 for _, parent, _ in joints),
        np.array([offset for _, _, offset in joints], float),
        np.array([tips.get(name, (0, 0, 0)) for name in names], float),
    )


class _Stride:
    """The feet and pelvis as functions of phase, which counts strides from a left heel strike."""

    def __init__(self, speed: float, style: WalkStyle) -> None:
        self.style = style
        # People speed up by taking longer and quicker steps.
        self.vigour = (speed / 1.3) ** style.stride_growth
        self.length = style.stride * self.vigour
        # The pelvis is carried as high as the knees allow.
        phase = np.arange(120) / 120
        highest = np.minimum(*(self._highest_pelvis(phase, side) for side in (1, -1)))
        fitted = 2 * np.fft.rfft(highest)[2] / len(phase)
        self._bob = style.bob or (Harmonic(2, abs(fitted), -np.angle(fitted) / (4 * np.pi)),)
        self._mean_height = (highest - self._sum(self._bob, phase)).min()

    def foot(self, phase: Array, side: int) -> tuple[Array, Array]:
        """The ankle's position, and the foot's pitch with toes down as positive."""
        style, toe_off = self.style, self.style.toe_off
        strides, t = np.divmod(_own_phase(phase, side), 1)
        u = (t - toe_off) / (1 - toe_off)
        edges = [self._stance(np.array([at, at + 1e-5])) for at in (toe_off, 0)]
        edges[1][:, 1] -= self.length
        (a, da), (b, db) = ((e[0], (e[1] - e[0]) / 1e-5 * (1 - toe_off)) for e in edges)
        s = np.clip(u, 0, 1)[:, None]
        swing = b + (a - b) * signals.ease_out(s) + s * (1 - s) * ((1 - s) * da - s * db)
        # Two swells shape the swing so that knee and ankle follow their usual curves.
        swells = np.hstack([45 * v**2 * (1 - v) ** 4 for v in (s, 1 - s)])
        swing[:, 1] -= swells @ style.swing_ahead * self.length
        swing[:, 2] += swells @ style.swing_lift * self.vigour**style.swing_growth
        swing[:, 3] += swells @ style.swing_pitch * self.vigour**style.swing_growth
        state = np.where((u < 0)[:, None], self._stance(t), swing)
        state[:, 1] -= (strides - (0.5 if side < 0 else 0)) * self.length
        return state[:, :3] + side * TRACK * X, state[:, 3]

    def _stance(self, t: Array) -> Array:
        """Ankle and pitch, rocking down about the heel and then up about the ball."""
        style = self.style
        landing = np.maximum(1 - t / style.foot_flat, 0) ** 2
        leaving = np.maximum((t - style.heel_off) / (style.toe_off - style.heel_off), 0)
        push = style.push_pitch * self.vigour**style.push_growth * leaving**style.heel_rise
        pitch = np.radians(push - style.strike_pitch * self.vigour * landing)
        pivot = np.where((pitch < 0)[:, None], HEEL, BALL)
        flat = ANKLE_HEIGHT * Z - np.polyval(style.reach, self.length) * Y
        return np.column_stack([flat + pivot - rot.rotate(rot.about_axis(X, pitch), pivot), pitch])

    def pelvis_turn(self, phase: Array) -> Array:
        angles = [self._sum(each, phase) for each in (self.style.rotation, self.style.obliquity)]
        return rot.from_euler(-np.radians(np.column_stack(angles)), (2, 1))

    def pelvis(self, phase: Array) -> Array:
        return self._path(phase) + (self._mean_height + self._sum(self._bob, phase))[:, None] * Z

    def _sum(self, harmonics: tuple[Harmonic, ...], phase: Array) -> Array:
        cycles, amplitude, peak, growth = np.transpose(harmonics)
        waves = np.cos(2 * np.pi * cycles * (phase[:, None] - peak))
        return waves @ (amplitude * self.vigour**growth)

    def _path(self, phase: Array) -> Array:
        ahead = self.length * phase + self._sum(self.style.surge, phase)
        return np.column_stack([self._sum(self.style.sway, phase), -ahead, np.zeros(len(phase))])

    def _highest_pelvis(self, phase: Array, side: int) -> Array:
        """The height at which this knee would be all but straight."""
        hip = self._path(phase) + rot.rotate(self.pelvis_turn(phase), HIP * (side, 1, 1))
        ankle = self.foot(phase, side)[0]
        reach = (THIGH + SHIN) * np.cos(np.radians(self.style.straightest_knee) / 2)
        return (ankle - hip)[:, 2] + np.sqrt(reach**2 - rot.norm(rot.horizontal(ankle - hip)) ** 2)


def _own_phase(phase: Array, side: int) -> Array:
    """Strides from a heel strike of this side, which is 1 for the left and −1 for the right."""
    return phase + (0.5 if side < 0 else 0)


def generate_walk(settings: WalkSettings) -> Clip:
    skeleton, stride = figure_skeleton(), _Stride(settings.speed, STYLES[settings.style])
    times = sample_times(settings.seconds, settings.fps, settings.seconds)
    phase = 0.25 + times * settings.speed / stride.length
    clip = at_rest(skeleton, len(times), settings.fps)
    joint = {name: index for index, name in enumerate(skeleton.names)}

    def pose(name: str, turn: Array) -> None:
        clip.rotations[:, joint[name]] = turn

    pelvis = stride.pelvis_turn(phase)
    clip.translations[:, 0] = stride.pelvis(phase)
    pose("Hips", pelvis)
    # The shoulders swing against the pelvis, and the head stays level.
    swing = stride.vigour * np.cos(2 * np.pi * phase)
    lean = rot.about_axis(X, np.radians(2 + 2 * stride.vigour + 0.7 * np.sin(4 * np.pi * phase)))
    twist = rot.about_axis(Z, np.radians(4 * swing))
    pose("Spine", rot.multiply(rot.inverse(pelvis), lean))
    pose("Chest", twist)
    pose("Head", rot.inverse(rot.multiply(lean, twist)))
    for name, side in (("Left", 1), ("Right", -1)):
        bend = 22 - 11 * side * stride.vigour * np.cos(2 * np.pi * (phase - 0.04))
        back, out, elbow = {
            "swinging": (1 + 17 * side * swing, 5, bend),
            "down": (0, 7, 6),
            "forward": (-85, 0, 6),
            "flapping": (0, 75 + 25 * np.sin(2 * np.pi * phase), 10),
        }[settings.arms]
        shoulder = np.stack(np.broadcast_arrays(back, -1.0 * side * out), axis=-1)
        pose(f"{name}Arm", rot.from_euler(np.radians(shoulder), (0, 1)))
        pose(f"{name}ForeArm", rot.about_axis(X, -np.radians(elbow)))

        ankle, pitch = stride.foot(phase, side)
        thigh, knee = solve_leg(ankle - Pose(clip).position(joint[f"{name}UpLeg"]))
        pose(f"{name}UpLeg", rot.multiply(rot.inverse(pelvis), thigh))
        pose(f"{name}Leg", knee)
        shin = rot.multiply(thigh, knee)
        pose(f"{name}Foot", rot.multiply(rot.inverse(shin), rot.about_axis(X, pitch)))
        # The toes lie flat until the ball lifts, and then spring back.
        since = _own_phase(phase, side) % 1 - stride.style.toe_off
        bent = np.maximum(pitch, 0) * signals.ease_out(since / stride.style.toe_return)
        pose(f"{name}ToeBase", rot.about_axis(X, -bent))
    return clip


def solve_leg(reach: Array) -> tuple[Array, Array]:
    """The thigh's world rotation and the knee's own, for (frames, 3) metres from hip to ankle."""
    cosine = (rot.dot(reach, reach) - THIGH**2 - SHIN**2) / (2 * THIGH * SHIN)
    flexion = np.arccos(np.clip(cosine, -1, 1))
    lead = np.arctan2(SHIN * np.sin(flexion), THIGH + SHIN * np.cos(flexion))
    return rot.multiply(rot.arc(-Z, reach), rot.about_axis(X, -lead)), rot.about_axis(X, flexion)
