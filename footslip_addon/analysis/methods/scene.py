"""What the clips showed: the figures, their motion, the floor and the camera."""

from collections.abc import Iterator
from pathlib import PurePath

from ...stimuli.soccer.settings import SKILLS
from ...study.spec.settings import (
    GENERATED,
    GENERATORS,
    HOP,
    NONE,
    SECOND,
    option_of,
)
from ...words import counted
from ..ranking.votes import has_methods
from ..sample import Sample
from ..terms import description
from ..wording import listed
from .clip_settings import WORDS, ClipSettings, records
from .prose import MOST_LISTED, either, level_list, quoted, sentence, span

CAMERAS = {
    "side": "stood still, side-on to the path",
    "front": "stood still, facing the character",
    "three-quarter": "stood still, ahead of the character and to one side",
    "strawn-still": "stood still beside the path, looking down at 35°",
    "strawn-tracking": "travelled beside the path while turning to keep the character centred",
    "follow": "travelled with the character",
    "orbit": "circled the character",
    "dolly": "travelled with the character while changing its distance",
    "pan": "slid past the crowd from left to right",
    "corridor": "ran up a corridor through the crowd and back",
    "circle": "stood still while the character went round a circle",
}
# A moving camera's own settings, which are told even at their defaults.
_CAMERA_SPEEDS = {"strawn-tracking": "track", "orbit": "orbit", "pan": "pan", "corridor": "run"}
_BODIES = ("character.character", f"{SECOND}.character.character")


def match_scene(clips: ClipSettings) -> Iterator[str]:
    files = clips.tell("match.file")
    kinds = either("simulated" if each == GENERATED else "recorded" for each in files if each)
    yield f"They showed {kinds} soccer play, with the camera following the ball."
    if GENERATED in files:
        scale = listed([f"{skill} (they {play})" for skill, play in SKILLS.items()], "or")
        yield f"Skills are given as attackers against defenders, each {scale}."


def scene(sample: Sample, clips: ClipSettings) -> Iterator[str]:
    yield sentence(f"they showed {_figures(clips)}")
    if has_methods(sample.protocol):
        clips.told |= {"motion.file", "motion.clip"}
        if clips.tell("motion.same_body") == [True]:
            yield "The motion of every method was retargeted to this one body."
    else:
        yield sentence(f"the motion was {_motion(clips)}")
    cleaned = clips.tell("inject.clean_first")
    is_read = bool({*clips.values("motion.file")} - GENERATORS.keys())
    if cleaned == [True]:
        yield "Any foot slip in it was removed first."
    elif has_methods(sample.protocol) and clips.values("clean.method") == [NONE]:
        yield "Each motion kept its own foot slip."
    elif cleaned == [False] and is_read and any("inject." in key for key in clips.untold()):
        yield "Any foot slip in it was left, and so adds to the amounts below."
    if clips.share_with_second():
        yield "The second figure was like the first, except as stated."
    if any(clips.values("distractors.count")):
        count = clips.words("distractors.count")
        walkers = "walker, who did" if count == "1" else "walkers, who did"
        yield f"The scene also had {count} other {walkers} not slip."
    floors = [description("stage.stage", each) for each in clips.tell("stage.stage")]
    yield f"The floor and background showed {', or '.join(floors)}."
    cameras = [str(each) for each in clips.tell("camera.camera")]
    moves = [_camera(clips, each) for each in cameras]
    yield f"The camera {'either ' if len(moves) > 1 else ''}{', or '.join(moves)}."
    layouts = (each.get("layout", {}) for each in records(sample, clips.clips))
    distances = [each["distance"] for each in layouts if each.get("distance")]
    if distances and not any(clips.values("crowd.count")):
        yield f"Its distance from the point at which it aimed was {span(distances, 2)} m."


def _is_own(character: object) -> bool:
    return option_of(_BODIES[0]).names_file(character)


def _own_figures(clips: ClipSettings) -> str:
    """Where some are skinned characters, from the researcher's files."""

    def bodies(key: str) -> str:
        return either(
            f"the skinned character {each}"
            if _is_own(each)
            else f"a mannequin made of {WORDS.level(_BODIES[0], each)}"
            for each in clips.tell(key)
        )

    figures = bodies(_BODIES[0])
    if (counts := clips.tell("crowd.count")) not in ([0], [1]):
        figures = f"a crowd of {level_list(WORDS, 'crowd.count', counts, 'or')} copies of {figures}"
    elif share := clips.share_with_second():
        figures += f"{', in some clips' if share < 1 else ','} beside {bodies(_BODIES[1])}"
    return f"{figures}, with the motion retargeted to each skinned character"


def _figures(clips: ClipSettings) -> str:
    if any(_is_own(level) for key in _BODIES for level in clips.values(key)):
        return _own_figures(clips)
    shape = clips.words("character.character")
    garments = clips.tell("cloth.garment")
    named = (WORDS.level("cloth.garment", each) for each in garments)
    worn = either("no garment" if each == NONE else f"a {each}" for each in named)
    body = f"made of {shape}" + ("" if garments == [NONE] else f", wearing {worn}")
    if (counts := clips.tell("crowd.count")) not in ([0], [1]):
        return f"a crowd of {level_list(WORDS, 'crowd.count', counts, 'or')} mannequins {body}"
    if counts == [1] and True in clips.tell("crowd.vary_colour"):
        return f"one mannequin {body}"
    colour = clips.words("character.colour")
    if not (share := clips.share_with_second()):
        return f"one {colour} mannequin {body}"
    other = clips.words(f"{SECOND}.character.colour")
    if share < 1:
        return f"one {colour} mannequin {body}, in some clips with a second, {other} one"
    pair = f"both {colour}" if other == colour else f"the first {colour} and the second {other}"
    return f"two mannequins, {pair}, {body}"


def _motion(clips: ClipSettings) -> str:
    files, kinds = clips.tell("motion.file"), []
    # A clip with no generated walk has no style, which is no difference to tell.
    styles = zip(clips.each("motion.file"), clips.each("walk.style"), strict=True)
    if len({style for file, style in styles if file == GENERATED}) < 2:
        clips.told.add("walk.style")
    if GENERATED in files:
        kinds.append(f"a procedurally generated walk at {clips.words('walk.speed')}")
    if HOP in files:
        height, period = clips.words("hop.height"), clips.words("hop.period")
        kinds.append(f"a procedurally generated hop on one foot, {height} high every {period}")
    # Files in different folders may share a name, and their labels tell them apart.
    pairs = zip(clips.clips, clips.each("motion.file"), strict=True)
    labels = {c["factors"].get("motion.file", f): None for c, f in pairs if f not in GENERATORS}
    paths = [PurePath(str(each)) for each in labels]
    if read := [quoted(each.name if each.is_absolute() else each.as_posix()) for each in paths]:
        names = f" ({listed(read)})" if len(read) <= MOST_LISTED else ""
        kinds.append(f"taken from {counted(len(read), 'motion file')}{names}")
    loops = ", played as a loop" if clips.tell("motion.loop") == [True] else ""
    return ", or ".join(kinds) + loops


def _camera(clips: ClipSettings, camera: str) -> str:
    words = CAMERAS[camera]
    if camera not in _CAMERA_SPEEDS:
        return words
    clips.told.add(key := f"camera.{_CAMERA_SPEEDS[camera]}_speed")
    pairs = zip(clips.each("camera.camera"), clips.each(key), strict=True)
    speeds = [speed for own, speed in pairs if own == camera]
    if camera == "orbit" and not any(speeds):
        return "kept one angle to the character"
    return f"{words} (at {level_list(WORDS, key, speeds, 'or')})"
