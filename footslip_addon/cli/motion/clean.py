"""The clean command."""

from argparse import ArgumentParser, Namespace
from functools import partial

from ...formats.capture import Capture
from ...formats.cleaning import clean_capture, cleaned_capture, cleanup_json
from ...slip.clean.settings import CleanSettings
from ..flags import add_files, add_flags, add_json, add_motion_output
from ..inputs import gather
from .outcomes import Outcome, write_each


def arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(run=clean_files)
    add_files(parser, many=True)
    add_motion_output(parser)
    add_json(parser)
    add_flags(parser, CleanSettings)


def clean_files(args: Namespace) -> int:
    settings = CleanSettings.from_attributes(args)
    return write_each(args, gather(args.files, args.output), partial(_clean, settings, args.json))


def _clean(settings: CleanSettings, as_json: bool, capture: Capture) -> Outcome:
    result = clean_capture(capture, settings)
    cleaned = cleaned_capture(capture, result)
    change = cleaned.changed_to(cleaned.clip)
    figures = cleanup_json(capture, result) if as_json else None
    return Outcome(capture.label, change, result.summary(), capture.notes + result.notes, figures)
