"""Command-line flags made from settings."""

import argparse
from collections.abc import Iterable
from typing import Any

from ..options import Settings


def add_flags(parser: Any, settings: type[Settings], only: Iterable[str] | None = None) -> None:
    """Add a flag for each option to a parser or to one of its groups."""
    options = settings.options()
    for name in options if only is None else only:
        spec, flag = options[name], "--" + name.replace("_", "-")
        details: dict[str, Any] = {"type": type(spec.default)}
        if isinstance(spec.default, bool):
            details = {"action": argparse.BooleanOptionalAction if spec.default else "store_true"}
        elif spec.choices:
            by_case = {choice.lower(): choice for choice in spec.choices}
            details = {
                "choices": list(spec.choices),
                "type": lambda text, known=by_case: known.get(text.lower(), text),
            }
        elif spec.unit:
            details["metavar"] = spec.unit.upper()
        shown = f" (default: {spec.default})" if spec.default and "type" in details else ""
        parser.add_argument(flag, default=spec.default, help=spec.help + shown, **details)
