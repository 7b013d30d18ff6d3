"""Save a working session, and record what it holds: blender -b -P THIS -- CHECKOUT RELEASE"""

import importlib
import json
import sys
import tempfile
from pathlib import Path

import bpy

footslip = bpy.ops.footslip

PREVIEWED = 'version = 1\ncharacter = "boxes"\nstage = "plain"\nwalk.fps = 10\nrender.seconds = 0.5'
TEXTS = {
    **{"size": "320x200", "ranges": "left=0.5", "path": "0,0; 3,1", "speed": "1.4"},
    **{"columns": "cycle=Sample", "pitch": "0,0; 100,100", "keys": "1=1.3"},
}


def clean_a_capture(release):
    legs = {
        f"{side.lower()}_leg": ",".join(side + bone for bone in ("UpLeg", "Leg", "Foot", "ToeBase"))
        for side in ("Left", "Right")
    }
    footslip.import_bvh(filepath=str(release / "motions/inches.bvh"), first_frame=1, **legs)
    footslip.add_mannequin(character="boxes", colour="blue")
    footslip.add_stage(stage="checker")
    footslip.add_camera(camera="side")
    footslip.analyze()
    state = bpy.context.object.footslip
    whole = [(step.foot, step.start, step.end) for step in state.steps][1:]
    (foot, start, end), kept, dropped = whole[0], whole[1], whole[-1]
    footslip.set_contact(foot=foot, start=start + 3, end=end - 3, replace=True, frame=start + 5)
    footslip.remove_contact(foot=dropped[0], frame=dropped[1] + 1)
    footslip.add_range(foot=kept[0], start=kept[1], end=kept[2], strength=0.25)
    state.feet[foot].strength = 0.5
    footslip.clean()
    state.active_step = 1


def preview_an_injection(release):
    footslip.import_bvh(filepath=str(release / "motions/gliding.bvh"), more_legs="none")
    state, scene = bpy.context.object.footslip, bpy.context.scene
    footslip.smooth()
    for name in ("ground_mesh", "garment"):
        scene.collection.objects.link(obj := bpy.data.objects.new(name, bpy.data.meshes.new(name)))
        setattr(state, name, obj)
    state.pin_group = "Waist"
    sliders = {"speed": 0.95, "front": 20, "side": 5, "turn": 2, "pop": 3, "clean_first": True}
    for name, value in sliders.items():
        setattr(scene.footslip.inject, name, value)


def change_settings(group):
    """Moves every setting that is still unset away from its default."""
    for each in group.bl_rna.properties:
        name = each.identifier
        if name in ("rna_type", "name"):
            continue
        if each.type == "POINTER":
            change_settings(getattr(group, name))
        elif group.is_property_set(name):
            continue
        elif each.type == "ENUM":
            others = (item.identifier for item in each.enum_items)
            setattr(group, name, [choice for choice in others if choice != each.default][-1])
        elif each.type == "BOOLEAN":
            setattr(group, name, not each.default)
        elif each.type == "STRING":
            setattr(group, name, TEXTS.get(name, name))
        elif each.type in ("INT", "FLOAT"):
            step = 1 if each.type == "INT" else min(0.5, (each.hard_max - each.hard_min) / 4)
            setattr(group, name, each.default + (step if each.default < each.hard_max else -step))


def preview_a_study(scene):
    with tempfile.TemporaryDirectory() as scratch:
        (study := Path(scratch, "study.toml")).write_text(PREVIEWED)
        footslip.open_study(filepath=str(study))
        footslip.preview_cell(cell=0)
    preview = bpy.data.scenes["Footslip Study"]
    note = json.loads(preview["footslip_preview"])
    note["showing"]["study"] = study.name  # so that the file names no folder
    preview["footslip_preview"] = json.dumps(note)
    with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
        bpy.context.window.scene = scene


def forget_folders():
    """Blender's defaults name the home folder and the temporary one."""
    for scene in bpy.data.scenes:
        scene.render.filepath = "//renders/"
    own = bpy.context.window.workspace
    bpy.data.batch_remove([each for each in bpy.data.workspaces if each != own])


def save_session(release):
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    footslip.load_context(filepath=str(release / "sets/gliding"))
    clean_a_capture(release)
    preview_an_injection(release)
    change_settings(scene.footslip)
    # The chooser's items are made on demand, so only a stored choice shows their numbers.
    inspected = json.loads((release / "recorded/inspect.json").read_bytes())
    for name in inspected[0]["noticeable_steps"]:
        bpy.data.scenes.new(f"Viewed on {name}").footslip.viewing = name
    preview_a_study(scene)
    forget_folders()
    (file := release / "session.blend").unlink(missing_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(file), compress=True, copy=True)


def main(checkout, release):
    sys.path[:0] = [str(Path(__file__).parents[1]), str(checkout)]
    importlib.import_module("footslip_addon").register()
    readings = importlib.import_module("released.blend_readings")
    record = importlib.import_module("released.recorded").record
    save_session(release)

    record(release, "operators", readings.operators())
    declared = readings.properties()
    for about in declared["Object"]["steps"]["holds"].values():
        about.pop("default", None)  # a step is always stored whole
    record(release, "properties", declared)
    readings.open_blend(release)
    record(release, "blend", readings.stored())
    acts = {}
    for act in readings.ACTS:
        readings.open_blend(release)
        acts[act.__name__] = act()
    record(release, "blend-acts", acts)


if __name__ == "__main__":
    main(*map(Path, sys.argv[sys.argv.index("--") + 1 :]))
