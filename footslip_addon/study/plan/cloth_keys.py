"""What a role's cloth depends on, and on which role a study's levels of stiffness are spaced."""

from dataclasses import dataclass, replace
from typing import Any

from ...stimuli.cloth.fabric import ClothSettings
from ...stimuli.settings import CharacterSettings
from ..spec.settings import ImpostorSection, PlaceSection, is_file
from ..spec.shots import CharacterSpec, shot_of


@dataclass(frozen=True)
class ClothKey:
    """A body, its motion and its garment. Roles that differ in nothing else share their bakes."""

    role: CharacterSpec
    seconds: float  # 0 for a loop
    digest: str  # of its motion

    @classmethod
    def of(cls, role: CharacterSpec, seconds: float, digest: str) -> "ClothKey":
        bare = replace(
            role,
            character=CharacterSettings(role.character.character),
            place=PlaceSection(),
            cloth=ClothSettings(role.cloth.garment, clear_arms=role.cloth.clear_arms),
            impostor=ImpostorSection(),
        )
        return cls(bare, 0.0 if role.motion.loop else float(seconds), digest)

    def as_json(self) -> dict[str, Any]:
        values = replace(shot_of({}), roles=(self.role,)).values()
        return {"values": values, "seconds": self.seconds, "digest": self.digest}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "ClothKey":
        return cls(shot_of(data["values"]).roles[0], data["seconds"], data["digest"])

    def recipe(self) -> dict[str, Any]:
        """A motion counts by its contents, so a study can be moved."""
        data = self.as_json()
        data["values"] = {k: v for k, v in data["values"].items() if not is_file(k)}
        return data


class StiffnessReferences:
    """Each garment's first wearer, unedited. So a level is one fabric throughout a study."""

    def __init__(self) -> None:
        self._first: dict[str, ClothKey] = {}

    def of(self, role: CharacterSpec, seconds: float, digest: str) -> ClothKey | None:
        """Ask in the study's order. None if its level needs no sweep."""
        if role.cloth.garment not in self._first:
            self._first[role.cloth.garment] = ClothKey.of(role.unedited(), seconds, digest)
        return self._first[role.cloth.garment] if role.cloth.needs_scale() else None
