"""The convert command."""

from argparse import ArgumentParser, Namespace

from ...errors import FootslipError
from ...formats.capture import Capture
from ...formats.settings import AUTO
from ..flags import add_files, add_motion_output
from ..inputs import gather
from .outcomes import Outcome, write_each
from .outputs import names_a_file


def arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(run=convert_files)
    add_files(parser, many=True)
    add_motion_output(parser)


def convert_files(args: Namespace) -> int:
    if not args.format and not names_a_file(args.output):
        raise FootslipError("give --format, to say what the files in the folder are to be")
    if args.floor.strip().lower() in (AUTO, ""):
        args.floor = "0"  # so that no height changes
    return write_each(args, gather(args.files, args.output), _unchanged, only=bool(args.clip))


def _unchanged(capture: Capture) -> Outcome:
    return Outcome(
        capture.label, capture.changed_to(capture.clip), capture.length_text(), capture.notes
    )
