"""Clean every action of an armature under its own name, and bring the originals back."""

from dataclasses import dataclass, field

import bpy
from bpy.types import Context, Event, Header, Object

from ...errors import FootslipError
from ...scene import compat
from ...scene.rig.actions import marks, own_actions, versions
from ...scene.rig.actions.layers import is_layer
from ...scene.rig.clean import clean_rig
from ...scene.rig.motion_sources import strips
from ...slip.clean.cleanup import UNSEEN
from ...slip.clean.settings import CleanSettings
from ...words import counted, short_list
from .. import gltf_hook
from ..base import FootslipOperator, active_armature, own_ground, read_armature, why_not_keyable
from ..properties import as_typed, redraw, with_settings
from . import before_after, cleaning, preview, step_list

_NAVIGATION = {"MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "TRACKPADPAN", "TRACKPADZOOM"}


@dataclass
class Batch:
    """Between any two actions, the armature plays as it did and the file is whole."""

    object: Object
    settings: CleanSettings
    waiting: list[tuple[str, str | None]]  # names and slots
    paths: set[str]
    cleaned: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    slipping: list[str] = field(default_factory=list)
    doubted: list[str] = field(default_factory=list)
    sharing: set[str] = field(default_factory=set)  # other armatures that play a cleaned action

    @property
    def done(self) -> int:
        return len(self.cleaned) + len(self.left) + len(self.failed)

    def clean_next(self, context: Context) -> str:
        """Returns a line about that action."""
        name, slot = self.waiting.pop(0)
        try:
            return self._clean(context, name, slot)
        except FootslipError as error:
            self.failed.append(name)
            return f"{name}: {error.cause}"

    def _clean(self, context: Context, name: str, slot: str | None) -> str:
        obj, action = self.object, bpy.data.actions[name]
        if action.library:
            raise FootslipError("the action is linked; make it local")
        if own_actions.is_additive(obj, action):
            return self._leave(name, "it is added to other motion")
        version = versions.cleaned_from(action)
        if version and not versions.is_shared(version, obj):  # or it is another's to keep
            action = version
        changed = action == version
        with own_actions.playing_alone(obj, (action, slot), self.paths):
            context.view_layer.update()
            ground = cleaning.ground_of(context, obj)
            rig, gait = read_armature(obj, context.scene, ground)
            if not own_actions.keys_legs(rig, gait.legs):
                return self._leave(name, "it has no keys on the legs")
            inputs = cleaning.clean_inputs(context, rig, gait, self.settings.strength, ground)
            result = clean_rig(rig, gait, self.settings, inputs)
            if written := result.written:
                before_after.record_action(written.action_copy, same_timing=True)
        if written:
            versions.adopt(written.action_copy)
            action, changed = written.action_copy.after, True
        versions.put_in_place(action)
        self.sharing.update(versions.other_armatures(action, obj) if changed else ())
        cleaning.names_changed(obj)
        (self.cleaned if changed else self.left).append(name)
        if result.cleanup.with_hands_mm[1] > UNSEEN:
            self.slipping.append(name)
        if result.needs_attention:
            self.doubted.append(name)
        if written:
            return result.summary()
        return f"{name}: {'Its earlier cleanup took its place.' if changed else result.summary()}"

    def _leave(self, name: str, reason: str) -> str:
        self.left.append(name)
        return f"{name}: Left as it was: {reason}."

    def summary(self) -> str:
        total = counted(self.done + len(self.waiting), "action")
        parts = [f"Cleaned {len(self.cleaned)} of {total}."]
        if self.waiting:
            parts.append(f"Stopped with {len(self.waiting)} to go.")
        if self.left:
            parts.append(f"Left {len(self.left)} unchanged.")
        if self.failed:
            parts.append(f"Could not clean {short_list(self.failed)}.")
        if self.slipping:
            parts.append(f"Slip is left in {short_list(self.slipping)}.")
        if self.doubted:
            parts.append(f"In doubt: {short_list(self.doubted)}.")
        if self.sharing:
            names = short_list(sorted(self.sharing))
            parts.append(f"Actions shared with {names} changed there too; check the feet.")
        return " ".join([*parts, "The Info editor has a line for each."])


class _ActionsOperator(FootslipOperator):
    bl_options = {"UNDO"}  # a redo panel would clean them all again at every touch
    uses_scene_units = True

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        obj = active_armature(context)
        return why_not_keyable(obj) if obj else "Select an armature"

    def show_result(self, context: Context, obj: Object, message: str) -> None:
        """The listed steps were those of another action of the same name."""
        state, listed = obj.footslip, bool(obj.footslip.analyzed)
        state.analyzed, state.other_of = "", ""
        context.view_layer.update()
        try:
            if listed or compat.action_of(obj):
                step_list.store_analysis(*read_armature(obj, context.scene, own_ground(obj)))
        except FootslipError:  # Analyze says why
            redraw()
        state.outcome = message


@with_settings(CleanSettings)
class FOOTSLIP_OT_clean_all(_ActionsOperator):
    """Clean each of this armature's actions, and use the results under the same names in \
strips and exports. The originals stay in the file"""

    bl_idname = "footslip.clean_all"
    bl_label = "Clean All Actions"

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        obj = active_armature(context)
        playing = [compat.action_of(obj), *(strip.action for strip in strips(obj))] if obj else []
        if any(map(is_layer, playing)):
            return "A layer would add its fix to the cleaned action; switch to Before first"
        return super().why_not(context)

    def start(self, context: Context) -> None:
        obj, settings = active_armature(context), as_typed(CleanSettings, self)
        assert obj
        preview.discard(obj)
        if not (waiting := own_actions.actions_to_clean(obj)):
            raise FootslipError(f"no action animates the bones of {obj.name}")
        self.batch = Batch(obj, settings, waiting, own_actions.keyed_paths(obj))

    def finish(self, context: Context) -> str:
        batch, obj = self.batch, self.batch.object
        own_actions.leave_layers_out(obj)
        gltf_hook.list_addon()
        if (record := marks.record_of(compat.action_of(obj))) and record.replaces:
            cleaning.compare_with(obj, record.original)
        self.show_result(context, obj, batch.summary())
        self.is_warning = any(
            (batch.failed, batch.slipping, batch.doubted, batch.waiting, batch.sharing)
        )
        return batch.summary()

    def run(self, context: Context) -> str:
        self.start(context)
        while self.batch.waiting:
            self.say("INFO", self.batch.clean_next(context))
        return self.finish(context)

    def invoke(self, context: Context, _: Event) -> set[str]:
        if bpy.app.background:
            return self.execute(context)
        try:
            self.start(context)
        except FootslipError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self._timer = context.window_manager.event_timer_add(0.02, window=context.window)
        context.window_manager.modal_handler_add(self)
        self._show_progress(context)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        """Only the view can be changed meanwhile, since an undo would pull the actions away."""
        if event.type == "TIMER":
            try:
                self.say("INFO", self.batch.clean_next(context))
            except BaseException:
                self.cancel(context)
                raise
        if self.batch.waiting and event.type != "ESC":
            if event.type == "TIMER":
                self._show_progress(context)
            return {"PASS_THROUGH" if event.type in _NAVIGATION else "RUNNING_MODAL"}
        self.cancel(context)
        message = self.finish(context)
        self.report({"WARNING" if self.is_warning else "INFO"}, message)
        return {"FINISHED"}

    def _show_progress(self, context: Context) -> None:
        done, waiting = self.batch.done, self.batch.waiting
        total, name = done + len(waiting), waiting[0][0]

        def draw(header: Header, _: Context) -> None:
            bar = header.layout.row()
            bar.ui_units_x = 10
            bar.progress(factor=done / total, text=f"{done} of {counted(total, 'action')}")
            header.layout.label(text="Stop", icon="EVENT_ESC")
            header.layout.label(text=f"Cleaning {name}", translate=False)

        context.workspace.status_text_set(draw)

    def cancel(self, context: Context) -> None:
        context.window_manager.event_timer_remove(self._timer)
        context.workspace.status_text_set(None)


class FOOTSLIP_OT_restore_originals(_ActionsOperator):
    """Give the actions that Clean All Actions replaced their names and strips back"""

    bl_idname = "footslip.restore_originals"
    bl_label = "Restore Originals"

    @classmethod
    def why_not(cls, context: Context) -> str | None:
        replaced = any(map(marks.is_set_aside, bpy.data.actions))
        return super().why_not(context) or (None if replaced else "No action has been replaced")

    def run(self, context: Context) -> str:
        obj = active_armature(context)
        assert obj
        if not own_actions.set_aside_actions(obj):
            raise FootslipError(f"no action of {obj.name} has been replaced")
        preview.discard(obj)
        added, count = before_after.added_channels(obj, step_list.playing_name(obj)), 0
        while originals := own_actions.set_aside_actions(obj):
            for original in originals:
                count += versions.restore(original)
        before_after.restore_added(obj, added)
        cleaning.names_changed(obj)
        self.show_result(context, obj, message := f"Restored {counted(count, 'action')}.")
        return message
