"""The sidebar's Study panel."""

from pathlib import Path

from bpy.types import Context, UILayout

from ...experiment.store import RESULTS
from ...slip.measure.user_thresholds import IN_A_SET
from ...study.run.folder import GALLERY, MANIFEST
from ...study.spec.design import level_text
from ...words import counted
from .. import background
from ..widgets import ClosedPanel, SidebarPanel, paragraph
from . import experiment_operators, preview
from .operators import needs_force, set_folder
from .preview import OpenStudy


class FOOTSLIP_PT_study(ClosedPanel):
    bl_label = "Study"

    def draw(self, context: Context) -> None:
        layout = self.layout
        row = layout.row(align=True)
        row.operator_menu_enum("footslip.new_study", "preset", text="New", icon="FILE_NEW")
        row.operator("footslip.open_study", text="Open", icon="FILE_FOLDER")
        layout.operator("footslip.save_study", icon="FILE_TICK")
        for opened in preview.open_studies:
            _draw_cell(layout.box(), context, opened)
            folder, manager = set_folder(context), context.window_manager
            layout.prop(manager, "footslip_set", text="", placeholder=f"{folder.name}/")
            layout.operator("footslip.render_study", icon="RENDER_ANIMATION")
            if (opened.plan.study.path, folder) in needs_force:
                text = "Replace Seen Clips"
                layout.operator("footslip.render_study", text=text, icon="ERROR").force = True
            background.draw_progress(layout, context, "study")
            _draw_link(layout, folder / GALLERY, "Open Gallery")
        if not preview.open_studies and preview.find_scene():
            layout.operator("footslip.close_preview", icon="LOOP_BACK")


class FOOTSLIP_PT_experiment(SidebarPanel):
    bl_label = "Experiment"
    bl_parent_id = "FOOTSLIP_PT_study"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(preview.open_studies or experiment_operators.address())

    def draw(self, context: Context) -> None:
        layout = self.layout
        if address := experiment_operators.address():
            row = layout.row(align=True)
            row.operator("wm.url_open", text=address, icon="URL", translate=False).url = address
            row.operator("footslip.stop_study", text="", icon="X")
        if not preview.open_studies:
            return
        folder = set_folder(context)
        if not (folder / MANIFEST).is_file():
            paragraph(layout, context, "Render the study, and then run it here.")
            return
        if not address:
            layout.operator("footslip.serve_study", icon="PLAY")
        layout.operator("footslip.analyze_study", icon="GRAPH")
        background.draw_progress(layout, context, "analysis")
        _draw_link(layout, folder / RESULTS / "report.html", "Open Report")
        if (folder / IN_A_SET).is_file():
            layout.operator("footslip.load_context", icon="IMPORT").filepath = str(folder)
        if outcome := experiment_operators.outcomes.get(folder):
            paragraph(layout, context, outcome)


def _draw_link(layout: UILayout, page: Path, text: str) -> None:
    if page.is_file():
        layout.operator("wm.path_open", text=text, icon="URL").filepath = str(page)


def _draw_cell(layout: UILayout, context: Context, opened: OpenStudy) -> None:
    study, cell, showing = opened.plan.study, opened.cell(), opened.showing()
    row = layout.row(align=True)
    row.label(text=f"{study.path.name}: {counted(len(study.cells), 'clip')}", translate=False)
    reload = row.operator("footslip.open_study", text="", icon="FILE_REFRESH", emboss=False)
    reload.filepath = str(study.path)
    for factor, level in study.cells[cell].factors.items():
        cells = list(opened.choices()[factor].values())
        place = cells.index(cell)
        column = layout.column(align=True)
        column.label(text=factor, translate=False)
        row = column.row(align=True)
        _draw_arrow(row, "TRIA_LEFT", cells[:place][-1:])
        row.operator("footslip.pick_level", text=level_text(level), translate=False).factor = factor
        _draw_arrow(row, "TRIA_RIGHT", cells[place + 1 : place + 2])
    row = layout.row(align=True)
    row.operator("footslip.preview_cell", icon="PLAY").cell = cell
    row.operator("footslip.close_preview", text="Close", icon="LOOP_BACK")
    if showing:
        stale = showing.key != opened.plan.entries[cell].key
        about = "The study has changed. Press Preview" if stale else showing.about
        paragraph(layout, context, about)


def _draw_arrow(row: UILayout, icon: str, cells: list[int]) -> None:
    button = row.row(align=True)
    button.enabled = bool(cells)
    button.operator("footslip.preview_cell", text="", icon=icon).cell = cells[0] if cells else 0
