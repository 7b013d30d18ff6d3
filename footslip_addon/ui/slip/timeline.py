"""Contacts as bars that can be dragged, and frames in doubt, in the Timeline and Dope Sheet."""

from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import Context, Event, Object, Operator

from ...slip.clean.strength import ALL_FEET
from . import contexts, drawing, step_list, user_contacts
from .drawing import BLACK, WHITE, Shapes, colour_of

# Pixels at a UI scale of 1.
RULER, SCROLL_BAR, GRIP = 23, 11, 6
LANE, THIN, THINNEST = 13, 5, 4  # with room to spare, over the scroll bar, and behind it
LEGIBLE = 10  # a lane's name
DOUBT = (0.86, 0.42, 0.7)  # a purple that no step has


@dataclass
class Drag:
    foot: str
    start: int
    end: int
    grabbed: int  # the frame under the pointer at first
    ends: tuple[bool, bool] | None  # which follow the pointer; None while drawing a new contact
    pointer: int

    def span(self) -> tuple[int, int]:
        if not self.ends:
            return min(self.grabbed, self.pointer), max(self.grabbed, self.pointer)
        (moves_start, moves_end), shift = self.ends, self.pointer - self.grabbed
        if moves_start and moves_end:
            return self.start + shift, self.end + shift
        if moves_start:
            return min(self.start + shift, self.end - 1), self.end
        return self.start, max(self.end + shift, self.start + 1) if moves_end else self.end


_dragged: list[Drag] = []


def _shown(context: Context) -> Object | None:
    listed = context.space_data.mode in ("TIMELINE", "DOPESHEET", "ACTION")
    return drawing.analyzed_armature() if listed and context.scene.footslip.show_timeline else None


def _lanes(obj: Object) -> dict[str, tuple[float, float]]:
    """The bottom and top of each foot's lane."""
    scale, names = drawing.ui_scale(), [foot.name for foot in obj.footslip.feet]
    room = bpy.context.region.height / scale - RULER
    rows = max(len(names), 1)
    lane = min(max((room - SCROLL_BAR) / rows, min(room / rows, THIN), THINNEST), LANE)
    lowest = min(max(room - lane * len(names), 0), SCROLL_BAR)
    bottoms = ((lowest + lane * row) * scale for row in reversed(range(len(names))))
    return {name: (y, y + lane * scale) for name, y in zip(names, bottoms, strict=True)}


def draw() -> None:
    context = bpy.context
    if not (obj := _shown(context)) or not (lanes := _lanes(obj)):
        return
    region, shapes, edge = context.region, Shapes(), drawing.ui_scale()
    first, last = (region.view2d.region_to_view(x, 0)[0] for x in (0, region.width))

    def bar(foot: str, start: float, end: float, inset: float) -> tuple[float, float, float, float]:
        left, right = ((frame - first) / (last - first) * region.width for frame in (start, end))
        bottom, top = lanes[foot]
        return left + inset - edge, bottom + inset, right + edge - inset, top - inset

    dimming = 0.9 if context.scene.footslip.edit_contacts else 0.6
    top_foot, ruler = next(iter(lanes)), region.height - RULER * edge
    for span in (span for doubt in obj.footslip.doubts for span in doubt.spans):
        left, _, right, top = bar(top_foot, span.start - 0.5, span.end + 0.5, 0)
        shapes.box(left, 0, right, ruler, (*DOUBT, 0.2))
        shapes.box(left, top, right, top + 4 * edge, (*DOUBT, 1.0))
    for foot in lanes:
        shapes.box(*bar(foot, first, last, 0), (0.08, 0.08, 0.08, dimming))
    viewing = contexts.chosen(context.scene)
    for step in obj.footslip.steps:
        if step.end >= first and step.start <= last:
            level = step_list.visibility(step, viewing)
            shapes.box(*bar(step.foot, step.start, step.end, edge), colour_of(level))
            left, bottom, right, top = bar(step.foot, step.start, step.end, 2 * edge)
            shapes.box(left, bottom + level.fill * (top - bottom), right, top, BLACK)
    for each in user_contacts.ranges(obj):
        for foot in (name for name in lanes if each.foot.strip().lower() in (name, ALL_FEET, "")):
            left, bottom, right, top = bar(foot, each.first, each.last, 0)
            shapes.box(left, (bottom + top) / 2 - edge, right, (bottom + top) / 2 + edge, WHITE)
    for drag in _dragged:
        shapes.box(*bar(drag.foot, *drag.span(), 0), (1, 1, 1, 0.6))
    names, left = [], 0.0
    for foot, (bottom, top) in lanes.items():
        height, right = max(top - bottom, LEGIBLE * edge), left + drawing.width_of(foot) + 4 * edge
        shapes.box(left, bottom, right + 4 * edge, top, BLACK)
        names.append((foot, left + 4 * edge, (bottom + top) / 2 - height / 4, 0.9 * height))
        left = right if height > top - bottom + 0.01 else 0  # side by side, if the lanes are thin
    drawing.paint(drawing.batch(shapes))
    for name in names:
        drawing.write(*name)


class FOOTSLIP_OT_drag_contact(Operator):
    """Drag a contact or one of its ends. Drag in a gap to add one, and Ctrl-click to remove one"""

    bl_idname = "footslip.drag_contact"
    bl_label = "Drag Contact"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Analyze an armature, and turn on Edit in Timeline")
        editor = context.area and context.area.type == "DOPESHEET_EDITOR"
        return bool(editor and context.scene.footslip.edit_contacts and _shown(context))

    def invoke(self, context: Context, event: Event) -> set[str]:
        obj, view = _shown(context), context.region.view2d
        assert obj
        lanes = _lanes(obj).items()
        foot = next((name for name, (low, high) in lanes if low <= event.mouse_region_y < high), "")
        if not foot:
            return {"PASS_THROUGH"}
        x, grip = event.mouse_region_x, GRIP * drawing.ui_scale()
        frame, reach = view.region_to_view(x, 0)[0], view.region_to_view(x + grip, 0)[0]
        drag = start_drag(obj.footslip.steps, foot, frame, reach - frame)
        if event.ctrl:
            if drag.ends:
                bpy.ops.footslip.remove_contact("EXEC_DEFAULT", True, foot=foot, frame=drag.start)
            return {"FINISHED"}
        _dragged[:] = [drag]
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        drag = _dragged[0]
        drag.pointer = round(context.region.view2d.region_to_view(event.mouse_region_x, 0)[0])
        context.area.tag_redraw()
        released = event.type == "LEFTMOUSE" and event.value == "RELEASE"
        if not released and event.type not in ("ESC", "RIGHTMOUSE"):
            return {"RUNNING_MODAL"}
        _dragged.clear()
        if not released or drag.pointer == drag.grabbed:
            return {"CANCELLED"}
        (start, end), moved = drag.span(), {"replace": bool(drag.ends), "frame": drag.start}
        try:
            bpy.ops.footslip.set_contact(
                "EXEC_DEFAULT", True, foot=drag.foot, start=start, end=end, **moved
            )
        except RuntimeError as error:
            self.report({"WARNING"}, str(error).strip().removeprefix("Error: "))
        return {"FINISHED"}

    def cancel(self, _: Context) -> None:
        _dragged.clear()


def start_drag(steps: Any, foot: str, frame: float, grip: float) -> Drag:
    """What a press on this frame of a foot's lane takes hold of. `grip` is in frames."""
    near = (s for s in steps if s.foot == foot and s.start - grip <= frame <= s.end + grip)
    if not (step := next(near, None)):
        return Drag(foot, 0, 0, round(frame), None, round(frame))
    inner = min(grip, (step.end - step.start) / 3)
    ends = frame < step.end - inner, frame > step.start + inner
    return Drag(foot, step.start, step.end, round(frame), ends, round(frame))
