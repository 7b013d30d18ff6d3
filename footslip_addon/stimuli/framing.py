"""Where each camera rig stands and looks, so that the whole character stays in the picture."""

from dataclasses import dataclass, replace

import numpy as np

from ..motion import rotations as rot
from ..motion import signals
from ..motion.clip import Pose
from ..motion.rotations import Array
from ..slip.contacts.gait import Gait
from ..slip.contacts.ground import Ground
from ..slip.contacts.legs import pelvis
from .settings import CameraSettings

FIELD_OF_VIEW = np.radians(35)  # vertical; Strawn's, and ours for every rig
STRAWN_DISTANCE = 4.25  # metres from the path
SMOOTHING = 0.4  # seconds of smoothing on what a moving camera aims at
MARGIN = 0.25  # leg lengths around each joint: the body's thickness, and some spare room
THICKNESS = 0.12  # leg lengths around each joint: the body's thickness alone
POSES_PER_SECOND = 30

# Each camera's azimuth, from straight ahead towards the character's right, and elevation: degrees.
_VIEWS = {
    "side": (90, 10),
    "front": (0, 12),
    "three-quarter": (45, 15),
    "strawn-still": (90, 10),
    "strawn-tracking": (90, 10),
    "follow": (70, 14),
    "orbit": (90, 14),
    "dolly": (70, 14),
}
_STILL = ("side", "front", "three-quarter", "strawn-still")


@dataclass(frozen=True, eq=False)
class Subject:
    """What a camera needs to know of a motion, in the ground's axes."""

    times: Array  # (times,), in seconds
    points: Array  # (times, points, 3), in metres: the body's outline
    hips: Array  # (times, 3), smoothed and on the ground
    heading: Array  # (times,), smoothed, in radians
    size: float  # a leg's length, in metres

    def resampled(self, start: float, times: Array) -> "Subject":
        """The subject at these times, which count from `start` seconds into it."""
        at = np.interp(start + times, self.times, np.arange(len(self.times)))
        points, hips = signals.at_rows(self.points, at), signals.at_rows(self.hips, at)
        return Subject(times, points, hips, signals.at_rows(self.heading, at), self.size)


@dataclass(frozen=True)
class Framing:
    """Where a camera aims and how far back it stands. Several clips can share one."""

    ahead: float  # the path's direction, in radians from X
    centre: tuple[float, ...]  # what a still camera aims at; the others take its height
    distance: float  # metres along the line of sight


@dataclass(frozen=True, eq=False)
class CameraPath:
    times: Array  # (times,), in seconds; a still camera has only one
    positions: Array  # (times, 3), in metres
    rotations: Array  # (times, 4): quaternions of a camera that looks along its −Z


def path_axes(gait: Gait, rows: slice = slice(None)) -> Array:
    """(3, 3): unit rows for ahead, left and up, from the mean heading on these frames."""
    ahead = gait.heading[rows].mean(axis=0)
    ahead = rot.unit(ahead if rot.norm(ahead) > 0.3 else gait.heading[rows][0])
    return np.array([ahead, rot.cross(rot.UP, ahead), rot.UP])


def subject_of(gait: Gait, ground: Ground) -> Subject:
    clip = gait.clip
    stride = max(int(clip.fps / POSES_PER_SECOND), 1)
    rows = np.unique(np.append(np.arange(0, len(clip), stride), len(clip) - 1))
    points = rot.unrotate(ground.turn, _outline(gait, rows) - ground.origin)
    hips = gait.pose.position(pelvis(clip.skeleton, gait.legs))
    hips = signals.trend(rot.unrotate(ground.turn, hips - ground.origin), SMOOTHING * clip.fps)[0]
    yaw = np.unwrap(np.arctan2(gait.heading[:, 1], gait.heading[:, 0]))
    heading = signals.blur(yaw, 3 * SMOOTHING * clip.fps)[rows]
    return Subject(clip.times[rows], points, rot.horizontal(hips[rows]), heading, gait.leg_length)


def merge_subjects(subjects: list[Subject]) -> Subject:
    """Merge subjects that share a picture and their times. The first gives the heading."""
    return replace(
        subjects[0],
        points=np.concatenate([each.points for each in subjects], axis=1),
        hips=np.mean([each.hips for each in subjects], axis=0),
        size=max(each.size for each in subjects),
    )


def is_still(settings: CameraSettings) -> bool:
    return settings.camera in _STILL


def solve_camera(gait: Gait, ground: Ground, settings: CameraSettings, aspect: float) -> CameraPath:
    """A camera's path in the world, for one clip. `aspect` is the picture's width over height."""
    subject, (x, y, _) = subject_of(gait, ground), path_axes(gait)[0]
    ahead = float(np.arctan2(y, x))
    path = fit_camera(subject, settings, ahead, aim_centre([subject], settings, ahead), aspect)
    positions = ground.origin + rot.rotate(ground.turn, path.positions)
    return CameraPath(path.times, positions, rot.multiply(ground.turn, path.rotations))


def fit_camera(
    subject: Subject, settings: CameraSettings, ahead: float, centre: Array, aspect: float
) -> CameraPath:
    """The camera's path, moved back until the subject fits if the settings allow that."""
    framing = Framing(ahead, tuple(centre), sight_distance(settings))
    if settings.fit or not framing.distance:
        needed = distance_to_fit(subject, settings, framing, aspect)
        framing = replace(framing, distance=max(framing.distance, needed))
    return camera_path(subject, settings, framing)


def aim_centre(subjects: list[Subject], settings: CameraSettings, ahead: float) -> Array:
    """(3,): the middle of all that a still camera sees, or else of the bodies in mid-clip."""
    level = looking_from(np.array(ahead - _angles(settings)[0]), 0.0)
    local = np.vstack([rot.unrotate(level, each.points.reshape(-1, 3)) for each in subjects])
    centre = rot.rotate(level, (local.min(axis=0) + local.max(axis=0)) / 2)
    if not is_still(settings):
        middles = np.array([each.hips[len(each.times) // 2, :2] for each in subjects])
        centre[:2] = (middles.min(axis=0) + middles.max(axis=0)) / 2
    return centre


def ground_distance(settings: CameraSettings) -> float:
    """Metres over the ground from the path to the camera, or 0 if the settings leave it open."""
    return settings.distance or (STRAWN_DISTANCE if settings.camera.startswith("strawn") else 0.0)


def sight_distance(settings: CameraSettings) -> float:
    """The same distance as `ground_distance`, measured along the line of sight."""
    return float(ground_distance(settings) / np.cos(_angles(settings)[1]))


def distance_to_fit(
    subject: Subject, settings: CameraSettings, framing: Framing, aspect: float
) -> float:
    """How far back from its aim the camera must be, to show the body with room to spare."""
    aims, turns = _aim(subject, settings, framing)
    return _distance_needed(subject.points - aims[:, None], turns, MARGIN * subject.size, aspect)


def is_in_view(path: CameraPath, subject: Subject, aspect: float) -> bool:
    """Whether the whole subject stays in the picture along this camera path."""
    points = subject.points - path.positions[:, None]
    return _distance_needed(points, path.rotations, THICKNESS * subject.size, aspect) <= 0


def camera_path(subject: Subject, settings: CameraSettings, framing: Framing) -> CameraPath:
    times, (aims, turns) = subject.times, _aim(subject, settings, framing)
    back = rot.rotate(turns, rot.UP) * framing.distance
    if settings.camera == "dolly":
        ends = (settings.dolly_range, 1) if settings.dolly == "in" else (1, settings.dolly_range)
        back *= np.interp(times, times[[0, -1]], ends)[:, None]
    positions = aims + back
    if settings.camera == "strawn-tracking":
        # It passes the centre in the middle of the clip, on a straight line.
        ahead = np.array([np.cos(framing.ahead), np.sin(framing.ahead), 0])
        travel = settings.track_speed * (times - times[len(times) // 2])
        positions = np.array(framing.centre) + back + travel[:, None] * ahead
        x, y, z = (positions - aims).T
        turns = looking_from(np.arctan2(y, x), np.arctan2(z, np.hypot(x, y)))
    keep = slice(1 if is_still(settings) else None)
    return CameraPath(times[keep], positions[keep], turns[keep])


def _angles(settings: CameraSettings) -> Array:
    return np.radians(np.add(_VIEWS[settings.camera], (settings.swing, settings.tilt)))


def _aim(subject: Subject, settings: CameraSettings, framing: Framing) -> tuple[Array, Array]:
    """The (times, 3) points looked at, or one if it is still, and the (times, 4) rotations."""
    azimuth, elevation = _angles(settings)
    yaw = np.full(len(subject.times), framing.ahead)
    if settings.camera in ("follow", "dolly"):
        yaw = subject.heading
    elif settings.camera == "orbit":
        yaw += np.radians(settings.orbit_speed) * subject.times
    aims = subject.hips + framing.centre[2] * rot.UP
    if is_still(settings):
        aims = np.array([framing.centre])
    return aims, looking_from(yaw - azimuth, elevation)


def _outline(gait: Gait, rows: Array) -> Array:
    """(rows, points, 3): the joints and ends of the body, without a root left behind."""
    skeleton, pose = gait.clip.skeleton, Pose(gait.clip[rows])
    base = pelvis(skeleton, gait.legs)
    above = set(skeleton.lineage(base))
    joints = [j for j in range(len(skeleton)) if j not in above]
    ends = [pose.point(j, skeleton.tips[j])[:, None] for j in joints if skeleton.tips[j].any()]
    return np.concatenate([pose.positions([base, *joints]), *ends], axis=1)


def looking_from(bearing: Array, elevation: Array | float) -> Array:
    """(..., 4) rotations of a camera that stands in this direction from its aim, in radians."""
    angles = np.stack(np.broadcast_arrays(bearing + np.pi / 2, np.pi / 2 - elevation), axis=-1)
    return rot.from_euler(angles, (2, 0))


def _distance_needed(points: Array, turns: Array, margin: float, aspect: float) -> float:
    """How far back from the points' origin a camera must be for every point to show."""
    local = rot.unrotate(turns[:, None], points)
    slopes = np.tan(FIELD_OF_VIEW / 2) * np.array([aspect, 1.0])
    return float((((np.abs(local[..., :2]) + margin) / slopes).max(axis=-1) + local[..., 2]).max())
