"""Retarget captures onto the character of a file, as new clips of that file."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ...errors import FootslipError, errors_in
from ...files import Json
from ...formats.capture import Capture
from ...formats.clip_names import free_name, telling_name
from ...formats.load import open_captures
from ...formats.motion_file import NewClip, NoMotionError, digest_of
from ...formats.settings import ImportSettings
from ...motion import rotations as rot
from ...motion.clip import Clip
from ...motion.rest_poses import same_rest_pose
from ...motion.transforms import transform_clip
from ...notes import Note
from ..result import EditResult
from .arm_space import with_girth
from .bone_map import BoneMap, names_of
from .character import Character, character_in
from .humanoid import leg_settings
from .retarget import RetargetSettings, retarget

JSON_VERSION = 1


@dataclass(frozen=True, eq=False)
class RetargetedCapture:
    source: Capture
    performer: Character  # the source's
    result: EditResult
    capture: Capture  # the new clip of the character's file

    @property
    def notes(self) -> tuple[Note, ...]:
        return self.source.notes + self.result.notes

    def as_json(self) -> Json:
        slip, clip = self.result.slip.figures, self.result.clip
        slips = {key: slip.get(key, slip.get("mm")) for key in ("before_mm", "after_mm")}
        return {
            "version": JSON_VERSION,
            **self.source.source_json(),
            "character": str(self.capture.file.path),
            "name": self.capture.name,
            "frames": len(clip),
            "fps": clip.fps,
            **{key: mm if mm is None else round(mm, 2) for key, mm in slips.items()},
            "doubts": [doubt.as_json() for doubt in self.result.doubts],
            "notes": list(map(str, self.notes)),
        }


class CharacterFile:
    """It refuses a skeleton that is not a biped's. `capture` is any of the file's clips."""

    def __init__(self, capture: Capture, bone_map: BoneMap) -> None:
        self.capture, self.bone_map = capture, bone_map
        self.notes = tuple(note for note in capture.notes if note.code != "no_animation")
        with errors_in(capture.file.path):
            self.character = character_in(capture, bone_map.target)
        own = capture.feet.undo(capture.clip[:1]) if capture.feet else capture.clip[:1]
        with suppress(FootslipError):  # the capture has a note on a skin that cannot be read
            stored = capture.space.clip_to_file(own).skeleton
            self.character = with_girth(self.character, stored, capture.file.skin)

    def retarget(
        self, source: Capture, settings: RetargetSettings, name: str = ""
    ) -> RetargetedCapture:
        """The new clip has the source's name unless one is given."""
        own = self.capture
        with errors_in(source.label):
            if any(note.code == "no_animation" for note in source.notes):
                raise NoMotionError("the file has no animation")
            performer = character_in(source, self.bone_map.source)
            result = retarget(performer, self.character, settings)
        result = replace(result, doubts=(*source.file_doubts(), *result.doubts))
        name = name or name_for(source)
        roles = names_of(self.character.humanoid, own.clip.skeleton)
        opening = self._opening(source, performer)
        capture = replace(
            own,
            clip=replace(result.after_rest(opening), skeleton=own.clip.skeleton),
            digest=digest_of(own.digest, source.digest),
            first_frame=len(opening),
            notes=self.notes,
            new=NewClip(free_name(name, own.file, ()), roles, str(source.file.path)),
        )
        return RetargetedCapture(source, performer, result, capture)

    def _opening(self, source: Capture, performer: Character) -> Clip:
        """The source's rest-pose frames, which only its own skeleton has a use for."""
        own, rows = self.capture.clip, source.clip[: source.first_frame]
        same = same_rest_pose(rows, rows.skeleton, own.skeleton) if len(rows) else None
        lift = (self.character.floor - performer.floor) * rot.UP
        return own[:0] if same is None else transform_clip(same, rot.IDENTITY, lift)


def name_for(source: Capture) -> str:
    """The new clip's, unless the character's file has one of that name."""
    return source.name if source.new else telling_name(source.file, source.index)


def open_character(path: Path, bone_map: BoneMap) -> CharacterFile:
    settings = with_legs(ImportSettings(), bone_map.target)
    return CharacterFile(open_captures(path, settings).capture(0), bone_map)


def with_legs(settings: ImportSettings, names: Mapping[str, str]) -> ImportSettings:
    """With the legs that a map names, unless the settings name some."""
    if settings.left_leg or settings.right_leg:
        return settings
    legs = leg_settings(names)
    return replace(settings, left_leg=legs.left_leg, right_leg=legs.right_leg)
