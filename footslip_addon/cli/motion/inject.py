"""The inject command."""

from argparse import ArgumentParser, Namespace
from functools import partial

from ...formats.capture import Capture
from ...slip.inject import InjectSettings, inject
from ...slip.measure.doubts import after_doubts
from ..flags import add_files, add_flags, add_motion_output
from ..inputs import named_files
from .outcomes import Outcome, write_each


def arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(run=inject_file, jobs=0)
    add_files(parser)
    add_motion_output(parser)
    amounts = parser.add_mutually_exclusive_group(required=True)
    add_flags(amounts, InjectSettings, ["speed", "front", "side", "turn", "pop"])
    add_flags(parser, InjectSettings, ["clean_first"])


def inject_file(args: Namespace) -> int:
    settings = InjectSettings.from_attributes(args)
    return write_each(args, named_files(args.files), partial(_inject, settings))


def _inject(settings: InjectSettings, capture: Capture) -> Outcome:
    result = inject(capture.gait, settings)
    change = capture.changed_to(capture.clip.ending_with(result.clip))
    summary = after_doubts(capture.file_doubts(), result.summary())
    return Outcome(capture.label, change, summary, capture.notes + result.notes)
