"""Footslip: find, measure, inject and remove foot slip. Importing this package imports no bpy."""

VERSION = "0.1.0"


def register() -> None:
    from .cli import in_blender
    from .ui import registry

    registry.register()
    in_blender.register()


def unregister() -> None:
    from .cli import in_blender
    from .ui import registry

    in_blender.unregister()
    registry.unregister()


class glTF2ExportUserExtension:
    """Blender's glTF exporter looks for this name in every add-on."""

    def gather_actions_hook(self, obj: object, gathered: object, _settings: object) -> None:
        from .scene.rig.actions import marks

        marks.leave_out_of_gltf(obj, gathered)
