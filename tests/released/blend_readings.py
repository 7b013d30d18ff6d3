"""What Blender's properties and operators make of a released .blend. See `readings`."""

import bpy


def _properties(struct):
    return [each for each in struct.properties if each.identifier != "rna_type"]


def declared(struct):
    """Each property's type, default and limits, and the number that each choice is stored as."""
    found = {}
    for each in _properties(struct):
        about = found[each.identifier] = {"type": each.type}
        if each.type in ("POINTER", "COLLECTION"):
            if each.fixed_type.base and each.fixed_type.base.identifier == "PropertyGroup":
                about["holds"] = declared(each.fixed_type)
        elif each.type == "ENUM":
            about["choices"] = {item.identifier: item.value for item in each.enum_items}
            about["default"] = each.default if about["choices"] else None
        elif getattr(each, "is_array", False):
            about["length"] = each.array_length
        else:
            about["default"] = each.default
            if each.type in ("INT", "FLOAT"):
                about["limits"] = [each.hard_min, each.hard_max]
    return found


def operators():
    names = dir(bpy.ops.footslip)
    return {name: declared(getattr(bpy.ops.footslip, name).get_rna_type()) for name in names}


def properties():
    owners = (bpy.types.Scene, bpy.types.Object)
    found = {o.__name__: declared(o.bl_rna.properties["footslip"].fixed_type) for o in owners}
    return found | {"footslip_set": bpy.types.WindowManager.bl_rna.properties["footslip_set"].type}


def plain(value):
    """As JSON. Of a property group, what is set; of a data-block, its name."""
    if isinstance(value, bpy.types.ID):
        return value.name
    if isinstance(value, bpy.types.PropertyGroup):
        names = (each.identifier for each in _properties(value.bl_rna))
        values = {
            name: plain(getattr(value, name)) for name in names if value.is_property_set(name)
        }
        return {name: each for name, each in values.items() if each not in ({}, [], None)}
    if hasattr(value, "to_dict"):
        return value.to_dict()
    if value is None or isinstance(value, str | int):
        return value
    return round(value, 5) if isinstance(value, float) else [plain(each) for each in value]


def stored():
    """All that Footslip keeps in the open file, by kind of data-block and name."""
    found = {}
    for kind in ("scenes", "objects", "armatures", "actions", "meshes", "materials", "images"):
        for block in getattr(bpy.data, kind):
            own = {key: plain(value) for key, value in block.items() if key.startswith("footslip_")}
            if kind in ("scenes", "objects") and (state := plain(block.footslip)):
                own["footslip"] = state
            if own:
                found[f"{kind}/{block.name}"] = own
    return found


def open_blend(release):
    bpy.ops.wm.open_mainfile(filepath=str(release / "session.blend"), load_ui=False)


def activate(name):
    bpy.context.view_layer.objects.active = obj = bpy.data.objects[name]
    return obj


def steps(obj):
    names = ("foot", "start", "end", "slip_mm", "slip_per_step_mm", "direction", "levels")
    return [{name: plain(getattr(step, name)) for name in names} for step in obj.footslip.steps]


def compared():
    """Which action plays, and its steps, after each of two presses of Before and After."""
    obj, sides = activate("inches"), []
    for _ in range(2):
        bpy.ops.footslip.compare()
        sides.append({"action": obj.animation_data.action.name, "steps": steps(obj)})
    return sides


def cleaned_again():
    """The steps of a new cleanup of the original, which has the stored contacts and ranges."""
    obj = activate("inches")
    bpy.ops.footslip.compare()
    bpy.ops.footslip.clean()
    return steps(obj)


def injection_discarded():
    """A preview whose digest no longer matched its keys would be kept, as the user's work."""
    obj = activate("gliding")
    bpy.ops.footslip.discard_preview()
    kept = sorted(action.name for action in bpy.data.actions if action.use_fake_user)
    return {"playing": obj.animation_data.action.name, "kept": kept}


def preview_closed():
    bpy.ops.footslip.close_preview()
    kinds = ("scenes", "objects", "actions", "meshes", "materials")
    return {kind: sorted(getattr(bpy.data, kind).keys()) for kind in kinds}


def props_replaced():
    """The scene's objects after a new mannequin, stage and camera, which know the old ones."""
    activate("inches")
    bpy.ops.footslip.add_mannequin(character="boxes")
    bpy.ops.footslip.add_stage(stage="plain")
    bpy.ops.footslip.add_camera(camera="front")
    return sorted(obj.get("footslip_role", "") for obj in bpy.context.scene.objects)


ACTS = (compared, cleaned_again, injection_discarded, preview_closed, props_replaced)
