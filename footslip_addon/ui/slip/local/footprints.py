"""Click, drag and turn footprints in the viewport.

They are a gizmo, which is there only while Edit Footprints is on. So Blender gets every click
that is not on a footprint, or on the ring around the selected one.
"""

from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Event, Gizmo, GizmoGroup, Object, Operator
from bpy_extras import view3d_utils
from mathutils import Vector

from ....motion import rotations as rot
from ....motion.rotations import Array
from ...properties import redraw
from .. import drawing, step_list
from ..drawing import BLACK, LINE_WIDTH, WHITE, Shapes

RING = 0.24  # its radius, in leg lengths
GRIP = 6  # pixels at a UI scale of 1
EDGE_ON = 0.1  # the sine of the angle under which the view runs along the ground
SNAP = np.radians(5)
MOST_TURN = np.pi / 2
SELECTED = (1.0, 0.63, 0.16, 1.0)


@dataclass
class Drag:
    index: int
    turns: bool
    grabbed: Array  # in the world
    offset: Array = field(default_factory=lambda: np.zeros(3))
    angle: float = 0.0


_dragged: list[Drag] = []


def _edited(context: Context) -> Object | None:
    state, view = context.scene.footslip, context.space_data
    shown = state.edit_footprints and state.show_overlay and view.overlay.show_overlays
    return drawing.analyzed_armature() if shown and context.mode in ("OBJECT", "POSE") else None


def _footprint(step: Any) -> Array:
    return step_list.where_now(step.id_data, step)[0]


def _ring(state: Any, step: Any, radius: float = RING) -> Array:
    around = np.linspace(0, 2 * np.pi, 49)
    circle = np.column_stack([np.cos(around), np.sin(around), np.zeros(len(around))])
    return _footprint(step).mean(axis=0) + state.size * (radius * circle + LINE_WIDTH * rot.UP)


def _pixels_from(context: Context, ring: Array, pointer: Array) -> tuple[float, bool]:
    """How far the pointer is from a convex outline on the screen, and whether it is inside."""
    seen = (
        np.column_stack([ring, np.ones(len(ring))])
        @ np.array(context.region_data.perspective_matrix).T
    )
    if (seen[:, 3] <= 0).any():
        return np.inf, False
    corners = (seen[:, :2] / seen[:, 3:] + 1) / 2 * (context.region.width, context.region.height)
    edges, to = np.roll(corners, -1, axis=0) - corners, pointer - corners
    along = np.clip((to * edges).sum(axis=1) / (np.square(edges).sum(axis=1) + 1e-9), 0, 1)
    sides = edges[:, 0] * to[:, 1] - edges[:, 1] * to[:, 0]
    winding = np.arctan2(sides, (to * (to - edges)).sum(axis=1)).sum()
    return float(np.hypot(*(to - along[:, None] * edges).T).min()), bool(abs(winding) > np.pi)


def pick(context: Context, obj: Object, pointer: Array) -> tuple[int, bool] | None:
    """The step under the pointer, and whether it is held by its ring.

    Where footprints overlap, the selected one comes first, and then the nearest in time.
    """
    state, grip, now = obj.footslip, GRIP * drawing.ui_scale(), context.scene.frame_current
    hits = []
    for index, step in enumerate(state.steps):
        gap, inside = _pixels_from(context, drawing.outline(_footprint(step), state.size), pointer)
        if inside or gap < grip / 2:
            hits.append((index != state.active_step, abs(step.start + step.end - 2 * now), index))
    on_active = any(index == state.active_step for *_, index in hits)
    if not on_active and 0 <= state.active_step < len(state.steps):
        ring = _ring(state, state.steps[state.active_step])
        if _pixels_from(context, ring, pointer)[0] < grip:
            return state.active_step, True
    return (min(hits)[2], False) if hits else None


def _on_ground(context: Context, pointer: Array, through: Array) -> Array:
    """The point under the pointer that is level with `through`, even in a view from the side."""
    view = context.region, context.region_data, Vector(pointer)
    way = np.array(view3d_utils.region_2d_to_vector_3d(*view))
    point = np.array(view3d_utils.region_2d_to_location_3d(*view, Vector(through)))
    if abs(way[2]) > EDGE_ON:
        point += way * (through[2] - point[2]) / way[2]
    return np.append(point[:2], through[2])


def _rise(context: Context, obj: Object, start: Array, end: Array) -> float:
    """How much higher the Ground Mesh is at `end`."""
    if not (ground := obj.footslip.ground_mesh):
        return 0.0
    ground = ground.evaluated_get(context.evaluated_depsgraph_get())
    into, heights = ground.matrix_world.inverted_safe(), []
    for point in (start, end):
        above = into @ Vector(point + obj.footslip.size / 2 * rot.UP)
        hit, at, *_ = ground.ray_cast(above, into.to_3x3() @ Vector(-rot.UP))
        if not hit:
            return 0.0
        heights.append((ground.matrix_world @ at).z)
    return float(heights[1] - heights[0])


class FOOTSLIP_GT_footprints(Gizmo):
    bl_idname = "FOOTSLIP_GT_footprints"

    def test_select(self, context: Context, location: tuple[int, int]) -> int:
        obj = _edited(context)
        return 0 if obj and pick(context, obj, np.array(location)) else -1

    def draw(self, _: Context) -> None:
        """It is drawn by `draw_selected`, with the footprints."""


class FOOTSLIP_GGT_footprints(GizmoGroup):
    bl_idname = "FOOTSLIP_GGT_footprints"
    bl_label = "Footprints"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"PERSISTENT"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(_edited(context))

    def setup(self, _: Context) -> None:
        gizmo = self.gizmos.new(FOOTSLIP_GT_footprints.bl_idname)
        gizmo.target_set_operator(FOOTSLIP_OT_drag_footprint.bl_idname)
        gizmo.use_tooltip = False


def draw_selected() -> None:
    """The selected step's outline and ring, where a drag has them now."""
    obj = _edited(bpy.context)
    if not obj or not 0 <= obj.footslip.active_step < len(obj.footslip.steps):
        return
    state, shapes = obj.footslip, Shapes()
    drag = _dragged[0] if _dragged else Drag(state.active_step, False, np.zeros(3))
    step, line = state.steps[drag.index], LINE_WIDTH * state.size
    centre = _footprint(step).mean(axis=0)
    turned = rot.rotate(rot.about_axis(rot.UP, drag.angle), _footprint(step) - centre)
    outline = drawing.outline(centre + turned + drag.offset, state.size)
    for width, own, ring in ((1.2, BLACK, BLACK), (0.7, WHITE, SELECTED)):
        shapes.line_around(outline, width * line, own)
        shapes.line_around(_ring(state, step)[:-1] + drag.offset, 0.6 * width * line, ring)
    drawing.paint(drawing.batch(shapes))


class FOOTSLIP_OT_drag_footprint(Operator):
    """Click a footprint to select its step. Drag it to move the step, or its ring to turn it"""

    bl_idname = "footslip.drag_footprint"
    bl_label = "Drag Footprint"
    bl_options = {"INTERNAL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Analyze an armature, and turn on Edit Footprints")
        return bool(context.area and context.area.type == "VIEW_3D" and _edited(context))

    def invoke(self, context: Context, event: Event) -> set[str]:
        obj, self.pressed = _edited(context), np.array([event.mouse_region_x, event.mouse_region_y])
        assert obj
        if not (picked := pick(context, obj, self.pressed)):
            return {"CANCELLED"}
        centre = _footprint(obj.footslip.steps[picked[0]]).mean(axis=0)
        _dragged[:], self.moved = [Drag(*picked, _on_ground(context, self.pressed, centre))], False
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        obj, drag = drawing.analyzed_armature(), _dragged[0]
        if not obj or event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        self._follow(context, event, obj, drag)
        if (event.type, event.value) != ("LEFTMOUSE", "RELEASE"):
            return {"RUNNING_MODAL"}
        self.cancel(context)
        state, step = obj.footslip, obj.footslip.steps[drag.index]
        if not self.moved:
            state.active_step = drag.index
            return {"FINISHED"}
        which = {"foot": step.foot, "frame": (step.start + step.end) // 2}
        # Move Step takes the world's axes as they were when the foot landed.
        offset = np.linalg.pinv(step_list.since_landing(obj, step)[:3, :3]) @ drag.offset
        try:
            bpy.ops.footslip.move_step(
                "EXEC_DEFAULT", True, offset=offset, angle=drag.angle, **which
            )
        except RuntimeError as error:
            self.report({"WARNING"}, str(error).strip().removeprefix("Error: "))
        return {"FINISHED"}

    def _follow(self, context: Context, event: Event, obj: Object, drag: Drag) -> None:
        pointer = np.array([event.mouse_region_x, event.mouse_region_y])
        least = context.preferences.inputs.drag_threshold_mouse * drawing.ui_scale()
        self.moved |= bool(np.abs(pointer - self.pressed).max() > least)
        if not self.moved:
            return
        centre = _footprint(obj.footslip.steps[drag.index]).mean(axis=0)
        point = _on_ground(context, pointer, centre)
        if drag.turns:
            start, now = drag.grabbed - centre, point - centre
            angle = np.arctan2(rot.cross(start, now)[2], rot.dot(start, now))
            angle = SNAP * round(angle / SNAP) if event.ctrl else angle
            drag.angle = float(np.clip(angle, -MOST_TURN, MOST_TURN))
            text = f"Turn Step: {np.degrees(drag.angle):.0f}°    Ctrl: snap"
        else:
            drag.offset = point - drag.grabbed
            drag.offset[2] = _rise(context, obj, centre, centre + drag.offset)
            units = context.scene.unit_settings
            length = float(rot.norm(drag.offset)) * units.scale_length
            text = f"Move Step: {bpy.utils.units.to_string(units.system, 'LENGTH', length)}"
        context.area.header_text_set(f"{text}    Esc: cancel")
        context.area.tag_redraw()

    def cancel(self, context: Context) -> None:
        _dragged.clear()
        context.area.header_text_set(None)
        redraw()
