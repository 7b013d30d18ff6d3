"""Find the clips that would mislead: their slip misses its level, or their floor runs backwards."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ...errors import FootslipError
from ...slip.inject import InjectSettings
from ...stimuli.floors import FLOORS, floor_shift
from ...stimuli.framing import Framing, camera_path, is_still
from ...stimuli.settings import StageSettings
from ..spec.defaults import injects
from ..spec.settings import CameraSection, CleanSection, PlaceSection, Values, is_amount
from ..spec.shots import CharacterShot, CrowdShot, Shot
from .layout import Layout, Playback, extremes, in_order_of_reuse, simplified, subject_of
from .levels import LevelCheck
from .motions import MotionCache

MOST_MEASURED = 500  # different motions; of more, only the design's corners are measured
FASTEST = 40.0  # metres a second; no camera that shows a walker passes the floor faster

View = tuple[str, CameraSection, Framing]  # with its stage


class Planned(NamedTuple):
    values: Values  # as the study gives them
    shot: Shot
    frames: int
    layout: Layout


def find_faults(
    clips: dict[int, Planned], motions: MotionCache
) -> tuple[dict[int, str], list[str]]:
    """What is wrong with each numbered clip that is a level of slip, and notes on the others."""
    levels = {}
    if any(injects(clip.values) for clip in clips.values()):
        levels = {k: clip for k, clip in clips.items() if _is_level(clip.values)}
    misses, notes = _missed_levels(levels, motions)
    backwards = _aliased_floors(clips, motions)
    notes += [f"The {cause}." for k, cause in backwards.items() if k not in levels]
    faults = {k: f"the {cause}" for k, cause in backwards.items() if k in levels} | misses
    return faults, list(dict.fromkeys(notes))


def _is_level(values: Values) -> bool:
    return bool(values.get("inject.clean_first")) or any(map(is_amount, values))


def _each_or_corners(
    playbacks: Iterable[Playback], check: Callable[[Playback], str]
) -> dict[Playback, str]:
    """Each one's fault, or "". Where there are too many to measure, all share a corner's."""
    ordered = in_order_of_reuse(playbacks)
    if len(ordered) <= MOST_MEASURED:
        return {each: check(each) for each in ordered}
    corners = extremes(ordered)
    # A large level hides a motion's own slip.
    corners += dict.fromkeys(map(_at_level_zero, corners))
    return dict.fromkeys(ordered, next(filter(None, map(check, corners)), ""))


def _at_level_zero(playback: Playback) -> Playback:
    plain = (
        replace(each, inject=InjectSettings(clean_first=each.inject.clean_first))
        for each in playback.characters
    )
    return playback._replace(characters=tuple(plain))


def _missed_levels(
    clips: dict[int, Planned], motions: MotionCache
) -> tuple[dict[int, str], list[str]]:
    """A level names what is injected, so any cleanup that follows is left out."""
    groups: dict[bool, dict[Playback, list[int]]] = defaultdict(lambda: defaultdict(list))
    for k, (values, shot, frames, _) in clips.items():
        chosen = any(key.endswith("inject.clean_first") for key in values)
        for each in shot.characters:
            bare = replace(
                simplified(each), inject=each.inject, clean=CleanSection(), place=PlaceSection()
            )
            playback = Playback((bare,), frames, shot.render.fps)
            groups[chosen and not each.inject.clean_first][playback].append(k)
    faults: dict[int, str] = {}
    notes = []

    def check(adds_to_own: bool, playback: Playback) -> str:
        level = LevelCheck(playback.characters[0], playback.times[-1], motions)
        if adds_to_own and (own := level.own_slip()):
            notes.append(f"{own}, which adds to every level of inject.")
        return level.miss(adds_to_own)

    for adds_to_own, numbers in groups.items():
        amounts = Counter(playback.characters[0].source for playback in numbers)
        for playback, fault in _each_or_corners(numbers, partial(check, adds_to_own)).items():
            (character,) = playback.characters
            # One amount on an uncleaned motion is no scale, and version 1 files may hold that.
            if fault and amounts[character.source] == 1 and not character.inject.clean_first:
                notes.append(f"{fault}.")
            elif fault:
                faults |= dict.fromkeys(numbers[playback], fault)
    return faults, notes


def _aliased_floors(clips: dict[int, Planned], motions: MotionCache) -> dict[int, str]:
    groups: dict[View, dict[Playback, list[int]]] = defaultdict(lambda: defaultdict(list))
    faults = {}
    for k, (_, shot, frames, layout) in clips.items():
        if not isinstance(shot, CrowdShot | CharacterShot) or shot.stage.file():
            continue  # its floor is unknown
        if isinstance(shot, CrowdShot):
            speeds = {"pan": shot.camera.pan_speed, "corridor": shot.camera.run_speed}
            shift = speeds.get(shot.camera.camera, 0.0) / shot.render.fps
            faults[k] = _aliasing(shot.stage.stage, shift, shot.render.fps)
        elif _may_alias(shot):
            playback = Playback(tuple(map(simplified, shot.characters)), frames, shot.render.fps)
            groups[shot.stage.stage, shot.camera, layout.framing][playback].append(k)

    def check(view: View, playback: Playback) -> str:
        stage, camera, framing = view
        followed = playback.baseline() if camera.locked else playback
        try:
            subject = subject_of(followed.characters, followed.times, motions)
        except FootslipError:
            return ""  # the slip cannot be injected at all, which planning reports by itself
        shift = floor_shift(camera_path(subject, camera, framing), subject.hips)
        return _aliasing(stage, shift, playback.fps)

    for view, numbers in groups.items():
        for playback, fault in _each_or_corners(numbers, partial(check, view)).items():
            faults |= dict.fromkeys(numbers[playback], fault)
    return {k: fault for k, fault in faults.items() if fault}


def _may_alias(shot: CharacterShot) -> bool:
    """It spares most studies the cost of following each clip's camera."""
    return not is_still(shot.camera) and FLOORS[shot.stage.stage].aliases(FASTEST / shot.render.fps)


def _aliasing(stage: str, shift: float, fps: float) -> str:
    if not FLOORS[stage].aliases(shift):
        return ""
    default = StageSettings().stage
    other = "" if stage == default else f'stage = "{default}", '
    return (
        f"{stage} floor would seem to stand still or run backwards, since at {fps:g} fps the "
        f"camera passes it at more than {FLOORS[stage].tile / 2 * fps:.3g} m/s. "
        f"Use {other}a higher render.fps or a still camera"
    )
