"""Lengths in the scene's own units."""

import re

from bpy.types import Scene

# A small and a large unit, as (symbol, metres). Slip is too small to read in metres or feet.
_METRIC = ("mm", 1e-3), ("m", 1.0)
_CENTIMETRES = ("cm", 1e-2), ("cm", 1e-2)
_IMPERIAL = ("in", 0.0254), ("ft", 0.3048)
_BY_LENGTH_UNIT = {"CENTIMETERS": _CENTIMETRES, "INCHES": (_IMPERIAL[0], _IMPERIAL[0])}

_LENGTH = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?) (mm|m)\b")


def _units(scene: Scene) -> tuple[tuple[str, float], tuple[str, float]]:
    settings = scene.unit_settings
    if settings.system == "NONE":
        return ("units", settings.scale_length), ("units", settings.scale_length)
    usual = _IMPERIAL if settings.system == "IMPERIAL" else _METRIC
    return _BY_LENGTH_UNIT.get(settings.length_unit, usual)


def in_scene_units(scene: Scene, text: str) -> str:
    """Results are worded and stored in mm, m and m/s. This converts them where they are shown."""
    units = _units(scene)

    def converted(found: re.Match[str]) -> str:
        number, large = found[1], found[2] == "m"
        (symbol, metres), given = units[large], _METRIC[large][1]
        if symbol == found[2]:
            return found[0]
        resolution = 10.0 ** -len(number.partition(".")[2]) * given / metres
        decimals = next((n for n in range(6) if 10.0**-n < 3 * resolution), 6)
        return f"{float(number) * given / metres:.{decimals}f} {symbol}"

    return text if units is _METRIC else _LENGTH.sub(converted, text)
