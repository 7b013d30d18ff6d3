"""Paint a top on a crowd's mannequin, so that it wears more than a skirt."""

from dataclasses import replace

import numpy as np

from ..character.vertex_animation import TOP, SampledCharacter

TINTED = "footslip_tinted"  # an attribute of faces: 1 on those of a body that take a figure's tint


def with_top(model: SampledCharacter) -> SampledCharacter:
    """Its trunk and upper arms in its garment's material, if it is a mannequin that wears one."""
    body, garment = model.body[0], next(iter(model.garments.values()), None)
    if not (garment and TOP in body.mesh.attributes):
        return model
    mesh, covered = body.mesh.copy(), np.empty(len(body.mesh.polygons), bool)
    mesh.attributes[TOP].data.foreach_get("value", covered)
    mesh.materials.append(garment.pinned.mesh.materials[0])
    mesh.polygons.foreach_set("material_index", covered.astype(np.int32))
    mesh.attributes.new(TINTED, "FLOAT", "FACE").data.foreach_set("value", covered.astype("f"))
    return replace(model, body=[replace(body, mesh=mesh)], look=f"{model.look} top")
