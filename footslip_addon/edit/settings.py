"""The options of each edit."""

from dataclasses import dataclass

from ..errors import FootslipError, OptionError
from ..motion.clip import FPS_LIMITS
from ..options import Settings, option
from . import notation

LONGEST = 1e5  # seconds
LOWEST_BAND = 0.1  # hertz

_JOINTS = "Body parts or joints' names, as in: left arm, head, Spine1. Empty is the whole body"
_WEIGHT_KEYS = "A changing weight instead, at seconds or frames of the result: 1=0, 240f=1"


@dataclass(frozen=True, kw_only=True)
class EditSettings(Settings):
    clean: bool = option(
        True, "Plant Feet", "End with the feet planted. Without it, the edit's own slip is left"
    )


@dataclass(frozen=True, kw_only=True)
class RetimeSettings(EditSettings):
    speed: float = option(
        1.0, "Speed", "Times as fast: 2 halves the length", limits=(0.01, 100), slider=(0.25, 4)
    )
    start: float = option(0.0, "Start", "Drop what comes before", limits=(0, LONGEST), unit="s")
    end: float = option(
        0.0, "End", "Drop what comes after. 0 keeps it all", limits=(0, LONGEST), unit="s"
    )
    shift: float = option(
        0.0,
        "Shift",
        "Delay the motion, holding its first pose. A loop starts at another point instead",
        limits=(-LONGEST, LONGEST),
        unit="s",
    )
    fps: float = option(
        0.0, "Frame Rate", "The new rate. 0 keeps it", limits=(0, FPS_LIMITS[1]), unit="fps"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < self.fps < FPS_LIMITS[0]:
            raise OptionError("fps", f"must be 0, or at least {FPS_LIMITS[0]:g}")
        if 0 < self.end <= self.start:
            raise OptionError("end", "must be after start")


@dataclass(frozen=True, kw_only=True)
class WarpSettings(EditSettings):
    keys: str = option(
        "", "Keys", "Moments and their new times, in seconds or frames: 1=1.3, 240f=250f"
    )
    step_time: float = option(
        0.0, "Step Time", "Put the footfalls this far apart. 0 is off", limits=(0, 10), unit="s"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        notation.time_pairs(self.keys)
        if self.keys.strip() and self.step_time:
            raise FootslipError("give either keys or step-time")


@dataclass(frozen=True, kw_only=True)
class SmoothSettings(EditSettings):
    filter: str = option(
        "auto",
        "Filter",
        "How noise is separated from motion",
        choices={
            "auto": "Low-pass if a cutoff is given, and otherwise adaptive",
            "adaptive": "Remove spikes and jitter, and keep impacts",
            "low-pass": "Remove all that is quicker than the cutoff",
        },
    )
    strength: float = option(
        1.0,
        "Strength",
        "The adaptive filter takes the noise to be this many times what it measures",
        limits=(0.1, 100),
        slider=(0.5, 5),
    )
    cutoff: float = option(
        0.0,
        "Cutoff",
        "Where the low-pass filter is 3 dB down. 0 is 6 Hz",
        limits=(0, 1000),
        unit="Hz",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < self.cutoff < 0.05:
            raise OptionError("cutoff", "must be 0, or at least 0.05 Hz")


@dataclass(frozen=True, kw_only=True)
class OffsetSettings(EditSettings):
    keys: str = option(
        "", "Keys", "Changes of pose, in metres and degrees: 1.2: Hips up=-0.1; 240f: Head yaw=40"
    )
    cutoff: float = option(
        1.0,
        "Cutoff",
        "Lower values spread each change over more time. At 1 Hz it spreads 1.5 s each way",
        limits=(0.02, 100),
        slider=(0.2, 5),
        unit="Hz",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        notation.pose_keys(self.keys)


def _check_weight(settings: "BlendSettings | AddSettings") -> None:
    keys = notation.weight_keys(settings.keys, settings.options()["weight"].limits)
    if keys and "weight" in settings.changed():
        usual = settings.options()["weight"].default
        raise FootslipError(f"keys take the place of weight, so leave that at {usual:g}")


@dataclass(frozen=True, kw_only=True)
class BlendSettings(EditSettings):
    weight: float = option(
        0.5, "Weight", "0 is the first clip, and 1 the second", limits=(0, 1), slider=(0, 1)
    )
    keys: str = option("", "Keys", _WEIGHT_KEYS)

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_weight(self)


@dataclass(frozen=True, kw_only=True)
class ExaggerateSettings(EditSettings):
    factor: float = option(
        1.0, "Factor", "Over 1 exaggerates, and under 1 damps", limits=(0, 5), slider=(0, 2.5)
    )
    joints: str = option("", "Joints", _JOINTS, is_list=True)
    about: str = option(
        "slow",
        "About",
        "What the motion is scaled about",
        choices={
            "slow": "Its slow part, so that changes of posture stay as they are",
            "mean": "Each joint's mean over the whole clip",
        },
    )
    above: float = option(
        0.0, "Above", "Scale only what is quicker than this. 0 is off", limits=(0, 1000), unit="Hz"
    )
    below: float = option(
        0.0, "Below", "Scale only what is slower than this. 0 is off", limits=(0, 1000), unit="Hz"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("above", "below"):
            if 0 < getattr(self, name) < LOWEST_BAND:
                raise OptionError(name, f"must be 0, or at least {LOWEST_BAND:g} Hz")
        if 0 < self.below <= self.above:
            raise OptionError("below", "must be a higher frequency than above")


@dataclass(frozen=True, kw_only=True)
class AddSettings(EditSettings):
    weight: float = option(
        1.0, "Weight", "How much of the second clip is added", limits=(-2, 2), slider=(0, 1)
    )
    keys: str = option("", "Keys", _WEIGHT_KEYS)
    joints: str = option("", "Joints", _JOINTS, is_list=True)
    reference: str = option(
        "first",
        "Reference",
        "The pose of the second clip that adds nothing",
        choices={
            "first": "Its first frame of motion",
            "mean": "Each joint's mean over the whole clip",
            "rest": "The rest pose, for a clip that was made as a difference",
        },
    )
    start: float = option(
        0.0, "Start", "When the second clip begins", limits=(0, LONGEST), unit="s"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_weight(self)


@dataclass(frozen=True, kw_only=True)
class SeamSettings(EditSettings):
    search: float = option(
        2.0, "Search", "How far from each end to look for a match", limits=(0, 30), unit="s"
    )


@dataclass(frozen=True, kw_only=True)
class JoinSettings(SeamSettings):
    overlap: float = option(
        0.6, "Overlap", "How long one clip takes to become the next", limits=(0.05, 10), unit="s"
    )


@dataclass(frozen=True, kw_only=True)
class LoopSettings(SeamSettings):
    span: str = option(
        "longest",
        "Span",
        "The part that becomes the loop",
        choices={
            "longest": "As much as can be, between similar poses near the ends",
            "cycle": "The short part that repeats best, such as one stride",
            "whole": "Every frame, however much the ends differ",
        },
    )
    laps: int = option(1, "Laps", "How many times the result plays it", limits=(1, 10_000))


@dataclass(frozen=True, kw_only=True)
class FollowSettings(EditSettings):
    path: str = option(
        "", "Path", "Points to pass through, in metres, with any heights third: 0,0; 3,1; 6,-1"
    )
    speed: str = option(
        "", "Speed", "In m/s, or as seconds=speed: 0=0.5, 2=1.6. Empty keeps the clip's"
    )
    lean: float = option(
        1.0, "Lean", "Lean into turns. 1 is what balance needs", limits=(0, 2), slider=(0, 2)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        notation.points(self.path)
        notation.speeds(self.speed)


@dataclass(frozen=True, kw_only=True)
class ReposeSettings(EditSettings):
    rest: str = option(
        "t",
        "Rest Pose",
        "The pose in which every rotation is zero. A second clip gives its own instead",
        choices={
            "t": "Arms level, legs straight down",
            "a": "Arms 45° below level",
            "down": "Arms by the sides",
        },
    )
