"""The worker's steps. The last .blend that was read stays open, until a step needs the scene."""

import shutil
from pathlib import Path

import bpy

from ...errors import FootslipError
from ...files import Json
from ...formats.blend.exchange import (
    CARRY,
    CLIP,
    SKIN,
    notes_to_json,
    read_carry,
    read_clip,
    store_clip,
    store_skin,
)
from ...formats.motion_file import NewClip, NoMotionError
from ...jobs.process import Request
from ...jobs.worker import WorkerContext, serve
from ...slip.contacts.legs import LegSettings
from ..stage.blend_stage import stage_dependencies
from .character_meshes import extract_character
from .convert import convert
from .open_blend import OpenBlend
from .rekey import Cleanup
from .rewrite import rewrite


class Steps:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._open: tuple[Json, OpenBlend] | None = None

    def handle(self, context: WorkerContext[Request]) -> Json:
        fields = dict(context.request.options)
        try:
            return dict(getattr(self, fields.pop("step"))(**fields))
        except FootslipError as error:
            return {"error": error.cause, "no_motion": isinstance(error, NoMotionError)}

    def describe(self, source: Json) -> Json:
        blend = self._blend(source)
        return {
            "clips": [take.name for take in blend.takes],
            "actions": bpy.data.actions.keys(),
            "modelled": blend.modelled,
            "metres_per_unit": float(f"{blend.scene.unit_settings.scale_length:.7g}"),
            "notes": notes_to_json(blend.notes),
            "doubts": notes_to_json(blend.doubts),
        }

    def read(self, source: Json, index: int) -> Json:
        store_clip(self._blend(source).read(index), self._scratch / CLIP.format(index))
        return {}

    def skin(self, source: Json, joints: list[int]) -> Json:
        if skin := self._blend(source).skin(set(joints)):
            store_skin(skin, self._scratch / SKIN)
        return {"found": bool(skin)}

    def write(
        self, source: Json, changes: list[Json], only: bool, target: str, compress: bool
    ) -> Json:
        blend, self._open = self._blend(source), None
        given = [(c, read_clip(self._scratch / CLIP.format(k))) for k, c in enumerate(changes)]
        clips = {change["index"]: clip for change, clip in given if not change["new"]}
        added = [(NewClip(**change["new"]), clip) for change, clip in given if change["new"]]
        cleanups = {
            change["index"]: Cleanup(read_carry(self._scratch / CARRY.format(k)), change["arms"])
            for k, change in enumerate(changes)
            if change["cleanup"]
        }
        notes = rewrite(blend, clips, cleanups, added, only, target, compress)
        return {"notes": notes_to_json(notes)}

    def convert(self, source: str, target: str, folder: str) -> Json:
        self._open = None
        return {"notes": notes_to_json(convert(Path(source), Path(target), Path(folder)))}

    def character(self, source: str, folder: str, output: str, joints: list[Json]) -> Json:
        self._open = None
        digest, notes = extract_character(Path(source), Path(folder), Path(output), joints)
        return {"digest": digest, "notes": notes_to_json(notes)}

    def stage(self, source: str) -> Json:
        self._open = None
        return {"files": list(map(str, stage_dependencies(Path(source))))}

    def _blend(self, source: Json) -> OpenBlend:
        if not self._open or self._open[0] != source:
            self._open = None  # even if the next one fails to open
            self._open = source, OpenBlend(source["path"], LegSettings(*source["legs"]))
        return self._open[1]


def main(arguments: list[str]) -> None:
    serve(arguments, Request, Steps(Path(arguments[0])).handle)
    shutil.rmtree(arguments[0], ignore_errors=True)  # a parent that was killed cannot
