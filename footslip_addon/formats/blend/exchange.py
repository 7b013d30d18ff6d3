"""What passes between `session.py` and the Blender that it starts: motion, skins and notes."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ...files import Json
from ...motion.clip import Clip, Skeleton
from ...motion.skin import Skin
from ...notes import Note, define_notes
from ...slip.clean.carry import Carry
from ...words import short_list

CLIP = "clip-{}.npz"  # in the scratch folder, by a number
CARRY = "carry-{}.npz"
SKIN = "skin.npz"
MESHES = "meshes.blend"  # of a character
_JOINTS = ("names", "parents", "fixed", "offsets", "tips")
_MOTION = ("rotations", "translations", "fps")

define_notes(
    {
        "several_armatures": lambda chosen, others: (
            f"The armature {chosen} is used, and not {short_list(others)}."
        ),
        "drivers_off": lambda driven: (
            f"Scripts in a .blend do not run, so the Python drivers of {short_list(driven)} were "
            "off, and the rig may move differently where they are on."
        ),
        "from_newer_blender": "It was saved by Blender {saved}, and was read by {running}, "
        "which may play it differently.",
        "to_newer_blender": "It is saved by Blender {running}, and may not open in {saved}, "
        "which made it.",
        "libraries_missing": lambda paths: f"Linked files are missing: {short_list(paths)}.",
        "keys_between_frames": "The scene stays at {scene:g} fps, so {clip} is keyed at {fps:g} "
        "fps without regard to its frames, and plays at the right speed.",
        "other_rates": lambda clips, scene: (
            f"The scene is at {scene:g} fps, so the keys of {short_list(clips)} are not one to a "
            "frame. They play at the right speed."
        ),
        "layer_outdated": "A fix layer was made for the old keys of {clip}, so it is turned off.",
        "about_clip": "{clip}: {text}",
        "one_rate": "Every clip is now at {fps:g} fps, since Blender has one rate for a scene.",
        "not_carried": lambda kind, things: f"The {kind} file does not keep {'; '.join(things)}.",
        "avatar_lost": "Only a VRM keeps the avatar's bone map, expressions, springs and licence.",
        "textures_missing": lambda names: (
            f"These textures were not found, and are not carried: {short_list(names)}."
        ),
    }
)


def store_clip(clip: Clip, path: Path) -> None:
    own = clip.skeleton
    arrays: Json = vars(clip) | vars(own) | {"fixed": sorted(own.fixed)}
    np.savez(path, **{name: arrays[name] for name in (*_JOINTS, *_MOTION)})


def read_clip(path: Path) -> Clip:
    """What `store_clip` wrote. A worker leaves the file, in case its request is started again."""
    with np.load(path) as stored:
        names, parents, fixed = (tuple(stored[k].tolist()) for k in _JOINTS[:3])
        skeleton = Skeleton(names, parents, stored["offsets"], stored["tips"], frozenset(fixed))
        return Clip(skeleton, stored["rotations"], stored["translations"], float(stored["fps"]))


def take_clip(path: Path) -> Clip:
    """Read a clip, and delete the file."""
    clip = read_clip(path)
    path.unlink()
    return clip


def store_carry(carry: Carry, path: Path) -> None:
    """Without its arms, whose joints are those of one skeleton."""
    np.savez(path, carry.glitches, carry.turns, carry.shifts)


def read_carry(path: Path) -> Carry:
    with np.load(path) as stored:
        return Carry(*stored.values())


def store_skin(skin: Skin, path: Path) -> None:
    np.savez(path, **vars(skin))


def take_skin(path: Path) -> Skin:
    """Read what `store_skin` wrote, and delete the file."""
    with np.load(path) as stored:
        skin = Skin(**stored)
    path.unlink()
    return skin


def notes_to_json(notes: Iterable[Note]) -> list[Json]:
    return [{"code": note.code, "figures": note.figures} for note in notes]


def notes_from_json(listed: Iterable[Json]) -> tuple[Note, ...]:
    return tuple(Note(each["code"], **each["figures"]) for each in listed)
