"""The edit commands."""

from argparse import Namespace
from dataclasses import replace
from functools import partial

from ...edit.catalogue import EDITS, PERHAPS_TWO, TWO
from ...edit.result import EditInput
from ...edit.settings import EditSettings
from ...errors import FootslipError
from ...formats.capture import Capture
from ...formats.load import load_capture
from ...formats.settings import ImportSettings
from .. import console
from ..flags import add_files, add_flags, add_motion_output
from ..inputs import gather, named_files
from ..parser import Parser
from .outcomes import Outcome, write_each


def arguments(parser: Parser) -> None:
    for name, edit in EDITS.items():
        sub = parser.add_command(name, edit.about, run=edit_files, edit=name)
        add_files(sub, many=True)
        add_motion_output(sub)
        add_flags(sub, edit.settings)


def edit_files(args: Namespace) -> int:
    """An edit of one clip does each alone. Any other makes one result of them all."""
    edit, settings = EDITS[args.edit], EDITS[args.edit].settings.from_attributes(args)
    inputs, reading = gather(args.files, args.output), ImportSettings.from_attributes(args)
    others: list[Capture] = []
    if edit.clips[1] > 1 and not (edit.clips[0] == 1 and inputs.folders):
        files = list(inputs.names) if inputs.folders else args.files
        if inputs.errors:
            raise inputs.errors[0]
        names = [reading.clip] * len(files)
        if len(listed := reading.clip.split(";")) > 1 and max(edit.clips[0], len(files)) > 1:
            files, names = files * len(listed) if len(files) == 1 else files, listed
            if len(files) != len(names):
                raise FootslipError(f"{len(names)} clips are named, for {len(files)} files")
        if not edit.clips[0] <= len(files) <= edit.clips[1]:
            wanted = {TWO: "two files", PERHAPS_TWO: "one or two files, or a folder"}
            cause = f"{args.edit} takes {wanted.get(edit.clips, 'two or more files')}"
            raise FootslipError(f"{cause}, not {len(files)}")
        if edit.second_at_rest:  # which all the clips of a file share
            names[1:] = ["0"] * len(names[1:])
        pairs = zip(files[1:], names[1:], strict=True)
        others = [load_capture(file, replace(reading, clip=name)) for file, name in pairs]
        inputs, args.clip = named_files(files[:1]), names[0]
    for other in others:
        console.notes(other.label, other.notes)
    work = partial(_edit, args.edit, settings, others)
    return write_each(args, inputs, work, [other.file.path for other in others])


def _edit(name: str, settings: EditSettings, others: list[Capture], capture: Capture) -> Outcome:
    clips = [capture, *others]
    given = EditInput([c.gait for c in clips], [c.label for c in clips], capture.frame_numbers)
    result = EDITS[name].run(given, settings)
    result = replace(result, doubts=(*capture.file_doubts(), *result.doubts))
    change = capture.changed_to(result.after_rest(capture.clip[: capture.first_frame]))
    return Outcome(capture.label, change, result.summary(), capture.notes + result.notes)
