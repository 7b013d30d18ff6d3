"""Use Blender's window as a person would, through simulated mouse and key events.

Points are (x, y) in pixels from the window's bottom left. Buttons go by their operator, as in
"footslip.clean", and fields by their property, as in "in_place".
"""

import types
from itertools import pairwise

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d

from footslip_addon.ui import registry

ROW = 20  # pixels: the height of a button
PROBE_KEY = "F19"

_seen = []


class TESTS_OT_probe(bpy.types.Operator):
    """Note what is under the pointer. Python has no other way to learn where a button is."""

    bl_idname = "tests.probe"
    bl_label = "Probe"

    def invoke(self, context, event):
        name = None
        if bpy.ops.ui.copy_python_command_button.poll():
            bpy.ops.ui.copy_python_command_button()
            name = context.window_manager.clipboard.removeprefix("bpy.ops.")
        elif context.property:
            name = context.property[1].rpartition(".")[2]
        _seen.append((name, (event.mouse_x, event.mouse_y)))
        return {"CANCELLED"}


class TESTS_OT_header(bpy.types.Operator):
    """An invisible button, by which the probe finds a panel's header."""

    bl_idname = "tests.header"
    bl_label = "Header"

    panel: bpy.props.StringProperty()


def _mark_header(panel, _context):
    mark = panel.layout.operator("tests.header", text="", icon="BLANK1", emboss=False)
    mark.panel = type(panel).__name__.removeprefix("FOOTSLIP_PT_")


def _panels():
    return [cls for cls in registry.classes() if issubclass(cls, bpy.types.Panel)]


def prepare():
    bpy.utils.register_class(TESTS_OT_probe)
    bpy.utils.register_class(TESTS_OT_header)
    keys = bpy.context.window_manager.keyconfigs.addon.keymaps.new("Window")
    keys.keymap_items.new("tests.probe", PROBE_KEY, "PRESS")
    for cls in reversed(panels := _panels()):
        bpy.utils.unregister_class(cls)
    for cls in panels:
        cls.draw_header_preset = _mark_header
        bpy.utils.register_class(cls)
    view = bpy.context.preferences.view
    view.show_splash, view.show_tooltips, view.smooth_view = False, False, 0
    bpy.context.preferences.system.viewport_aa = "OFF"  # which is slow without a GPU


@types.coroutine
def _next_pass():
    yield


class Window:
    pointer = (0, 0)

    @property
    def window(self):
        return bpy.context.window_manager.windows[0]

    def area(self, kind="VIEW_3D"):
        return next(area for area in self.window.screen.areas if area.type == kind)

    def region(self, kind="WINDOW", area="VIEW_3D"):
        return next(region for region in self.area(area).regions if region.type == kind)

    def in_viewport(self, location):
        """The point that shows this place in the world."""
        region, view = self.region(), self.area().spaces[0].region_3d
        x, y = location_3d_to_region_2d(region, view, location)
        return round(region.x + x), round(region.y + y)

    def in_timeline(self, frame, height):
        region = self.region(area="DOPESHEET_EDITOR")
        return region.x + region.view2d.view_to_region(frame, 0, clip=False)[0], region.y + height

    async def settle(self, passes=2):
        """Let Blender handle the events so far, and draw."""
        for _ in range(passes):
            await _next_pass()

    async def until(self, condition):
        while not condition():
            await self.settle(1)

    async def start(self, tab="Footslip"):
        """Call this once the scene is set up. It is the state that undo goes back to."""
        bpy.ops.ed.undo_push(message="Set up")
        space = self.area().spaces[0]
        space.show_region_ui = True
        grid = space.overlay  # which takes most of a redraw's time, without a GPU
        grid.show_floor = grid.show_axis_x = grid.show_axis_y = False
        await self.settle()
        await self.open_tab(tab)

    async def open_tab(self, name):
        self.region("UI").active_panel_category = name
        self.region("UI").tag_redraw()
        await self.settle()

    def send(self, kind, value, at=None, **held):
        self.pointer = x, y = at or self.pointer
        self.window.event_simulate(kind, value, x=x, y=y, **held)

    def move(self, at):
        for _ in range(2):  # the first leaves the last button, and the second enters the next
            self.send("MOUSEMOVE", "NOTHING", at)

    async def key(self, kind, at=None, **held):
        """As in `key("Z", ctrl=True)`."""
        self.move(at or self.pointer)
        self.send(kind, "PRESS", **held)
        self.send(kind, "RELEASE", **held)
        await self.settle()

    async def click(self, at, **held):
        await self.key("LEFTMOUSE", at, **held)

    async def drag(self, start, end, release=True, **held):
        self.move(start)
        self.send("LEFTMOUSE", "PRESS", **held)
        for share in (0.5, 1):
            at = tuple(round(a + share * (b - a)) for a, b in zip(start, end, strict=True))
            self.send("MOUSEMOVE", "NOTHING", at, **held)
            await self.settle(1)
        if release:
            self.send("LEFTMOUSE", "RELEASE", **held)
        await self.settle()

    async def undo(self, redo=False):
        view = self.region()
        await self.key("Z", (view.x + 200, view.y + view.height - 100), ctrl=True, shift=redo)

    async def controls(self):
        """A point on each control that is in view in the sidebar.

        A button's name ends with its arguments, as in "footslip.remove_range(index=0)".
        """
        region, found = self.region("UI"), {}
        _seen.clear()
        for x in (*range(30, region.width - 100, 50), *range(region.width - 100, region.width, 16)):
            for y in range(region.height - 4, 0, -ROW // 3):
                self.move((region.x + x, region.y + y))
                self.send(PROBE_KEY, "PRESS")
                self.send(PROBE_KEY, "RELEASE")
        await self.settle(1)
        # Over a gap, Blender still answers with the last control. So only arrivals count.
        for (last, _), (name, (x, y)) in pairwise(_seen):
            if name != last:
                found.setdefault(name, []).append((x, y - ROW // 4))
        return {name: points[len(points) // 2] for name, points in found.items() if name}

    async def find(self, name):
        controls = await self.controls()
        found = [at for each, at in controls.items() if name in (each, each.partition("(")[0])]
        assert found, f"{name} is not in view, among {list(controls)}"
        return found[0]

    async def press(self, name):
        await self.click(await self.find(name))

    async def type_into(self, name, text):
        await self.click(await self.find(name))
        bpy.context.window_manager.clipboard = text
        for letter in "AV":
            self.send(letter, "PRESS", ctrl=True)
            self.send(letter, "RELEASE", ctrl=True)
        await self.key("RET")

    async def toggle_panel(self, name):
        """Open or close FOOTSLIP_PT_`name`."""
        _, y = await self.find(f'tests.header(panel="{name}")')
        await self.click((self.region("UI").x + 80, y))
        await self.settle(4)  # the panels below it slide

    async def open_redo_panel(self):
        region = self.region("HUD")
        if region.height < 2 * ROW:
            await self.click((region.x + 40, region.y + region.height // 2))
            await self.settle(4)

    async def draw_every_panel(self):
        """Open or closed, and on any tab: their contents are added to a panel that is in view."""

        def draw_all(host, context):
            for cls in _panels():
                if cls is not type(host) and (not hasattr(cls, "poll") or cls.poll(context)):
                    cls.draw(types.SimpleNamespace(layout=host.layout.column()), context)
            drawn.append(True)

        drawn, host = [], _panels()[0]
        own, host.draw = host.draw, draw_all
        try:
            self.region("UI").tag_redraw()
            await self.until(lambda: drawn)
        finally:
            host.draw = own
