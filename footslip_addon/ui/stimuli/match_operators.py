"""A match from tracks, in a scene of its own."""

import bpy
from bpy import props
from bpy.types import Context, Event

from ...errors import errors_in
from ...render.scene_setup import set_format
from ...render.settings import RenderSettings
from ...scene.soccer.build_match import add_match
from ...stimuli.soccer.load import load_match
from ...stimuli.soccer.settings import GENERATED, MatchSettings
from ..base import FootslipOperator, chosen_path
from ..properties import HIDDEN, with_settings
from .cloth_crowd_operators import show_scene


@with_settings(MatchSettings)
class FOOTSLIP_OT_match(FootslipOperator):
    """Animate soccer players from a RoboCup log or a table, in a new scene"""

    bl_idname = "footslip.match"
    bl_label = "Import Tracks"
    filepath: props.StringProperty(subtype="FILE_PATH", options=HIDDEN)
    filter_glob: props.StringProperty(default="*.rcg;*.gz;*.csv;*.tsv;*.txt", options=HIDDEN)

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        return None if context.mode == "OBJECT" else "Go to Object Mode first"

    def invoke(self, context: Context, _: Event) -> set[str]:
        if self.filepath:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Context) -> str:
        origin, settings = context.scene, MatchSettings.from_attributes(self)
        render = RenderSettings.from_attributes(origin.footslip.render)
        name = GENERATED if self.filepath == GENERATED else str(chosen_path(self.filepath))
        with errors_in(name):
            match = load_match(name, settings, render.fps, render.seconds)
        scene = bpy.data.scenes.new("Footslip Match")
        set_format(scene, render, len(match.ball))
        for option, value in vars(settings).items():
            setattr(scene.footslip.match, option, value)
        show_scene(scene, origin, context)
        with context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            add_match(bpy.context, match, settings)
        self.warn(match.notes)
        scene.footslip.match_note = "\n".join([match.summary(), *match.notes])
        return f"{scene.name}: {match.summary()}"
