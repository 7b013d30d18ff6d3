"""The retarget command."""

from argparse import ArgumentParser, Namespace
from collections import defaultdict
from pathlib import Path

from ...edit.retarget.bone_map import BoneMap, names_of, read_map, write_map
from ...edit.retarget.character import Character
from ...edit.retarget.character_file import open_character, with_legs
from ...edit.retarget.retarget import RetargetSettings
from ...errors import FootslipError
from ...files import check_output
from ...formats.capture import Capture
from ...formats.catalogue import format_of, is_motion_file
from ...formats.load import open_captures
from ...formats.settings import ImportSettings
from .. import console
from ..flags import add_files, add_flags, add_json, add_motion_output
from ..inputs import Inputs, for_each_clip, gather
from .outcomes import Outcome, save_outcomes
from .outputs import Outputs, names_a_file, plan_outputs


def arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(run=retarget_files)
    add_files(parser, many=True)
    add_motion_output(parser, "the character's")
    about = "The character's file, of any format. It is not changed"
    parser.add_argument("--to", type=Path, required=True, metavar="CHARACTER", help=about)
    about = "A bone map, for bones that are not recognised"
    parser.add_argument("--map", type=Path, metavar="MAP.toml", help=about)
    about = "Also write the bone map of the first motion and the character, to check or to edit"
    parser.add_argument("--save-map", type=Path, metavar="MAP.toml", help=about)
    add_json(parser)
    add_flags(parser, RetargetSettings)


def retarget_files(args: Namespace) -> int:
    """A motion that fails is reported, and the others are written."""
    settings = RetargetSettings.from_attributes(args)
    bone_map = read_map(args.map) if args.map else BoneMap()
    reading = with_legs(ImportSettings.from_attributes(args), bone_map.source)
    inputs = gather(args.files).without_found(args.to)
    outputs = _plan(args, inputs)
    target = open_character(args.to, bone_map)
    console.notes(args.to, target.notes)
    pending: dict[Path, list[Outcome]] = defaultdict(list)  # by output
    performers: list[Character] = []  # the first

    def save() -> None:
        while pending:
            path = next(iter(pending))
            save_outcomes(target.capture.file, pending.pop(path), path)

    def one(file: Path) -> int:
        captures = open_captures(file, reading)
        paths = outputs.for_clips(file, captures, own_form=False)

        def keep(source: Capture) -> int:
            others = pending.get(path := paths[source.index], ())
            taken = [each.change.new.name for each in others if each.change.new]
            done = target.retarget(source, settings, taken=taken)
            performers[:] = performers or [done.performer]
            change = done.capture.changed_to(done.capture.clip)
            figures = done.as_json() if args.json else None
            pending[path].append(
                Outcome(source.label, change, done.result.summary(), done.notes, figures)
            )
            return 0

        status = for_each_clip(captures, keep)
        if not outputs.named:
            save()
        return status

    status = inputs.for_each(one)
    save()
    if args.save_map and performers:
        _save_map(performers[0], target.character, args.save_map)
    return status


def _plan(args: Namespace, inputs: Inputs) -> Outputs:
    """Refuse what can be refused before any work."""
    others, kind, output = [args.to, *filter(None, [args.map])], args.format, args.output
    if not (kind or names_a_file(output)):
        kind = args.to.suffix[1:].lower() if is_motion_file(args.to) else "bvh"
    outputs = plan_outputs(inputs, output, kind, args.force, others, joined=format_of(output).scene)
    if outputs.named:
        check_output(output, args.force, outputs.protected)
    if args.save_map:
        if args.save_map.suffix.lower() != ".toml":
            raise FootslipError("a map's name must end in .toml", file=str(args.save_map))
        check_output(args.save_map, args.force, outputs.protected)
    return outputs


def _save_map(source: Character, target: Character, path: Path) -> None:
    names = (names_of(each.humanoid, each.gait.clip.skeleton) for each in (source, target))
    write_map(BoneMap(*names), path, source.humanoid.guessed, target.humanoid.guessed)
    console.remark(f"{path}: wrote the bone map")
