"""The retarget command."""

from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...edit.retarget.bone_map import BoneMap, names_of, read_map, write_map
from ...edit.retarget.character import Character
from ...edit.retarget.character_file import CharacterFile, name_for, open_character, with_legs
from ...edit.retarget.retarget import RetargetSettings
from ...errors import FootslipError
from ...formats.capture import Capture
from ...formats.catalogue import format_of, is_motion_file
from ...formats.clip_names import free_name
from ...formats.load import open_captures
from ...formats.motion_file import MotionFile
from ...formats.settings import ImportSettings
from .. import console
from ..batch import clip_results, for_each_file
from ..flags import add_files, add_flags, add_json, add_motion_output
from ..inputs import Inputs, gather
from .outcomes import Outcome, save_outcomes
from .outputs import Outputs, names_a_file, plan_outputs

Bones = tuple[dict[str, str], Collection[str]]  # names by role, and the roles that were guessed


class Retargeted(NamedTuple):
    outcome: Outcome
    wanted_name: str
    bones: Bones  # the source's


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
    inputs = gather(args.files, args.output).without_found(args.to)
    outputs = _plan(args, inputs)
    target = open_character(args.to, bone_map)
    console.notes(args.to, target.notes)
    retarget = partial(_retarget, target, settings, args.json)
    work = partial(_retarget_file, reading, outputs, retarget, target.capture.file, args.jobs)
    joined: list[Retargeted] = []  # for an output that the user named
    bones: list[Bones] = []  # of the first motion

    def take(_: Path, made: tuple[int, list[Retargeted], list[Bones]]) -> int:
        status, unsaved, own = made
        joined.extend(unsaved)
        bones.extend(own[: 1 - len(bones)])
        return status

    status = for_each_file(inputs, work, args.jobs, take)
    if joined:
        _save(target.capture.file, joined, args.output)
    if args.save_map and bones:
        _save_map(bones[0], _bones_of(target.character), args.save_map)
    return status


def _retarget_file(
    reading: ImportSettings,
    outputs: Outputs,
    retarget: Callable[[Capture], Retargeted],
    character: MotionFile,
    jobs: int,
    file: Path,
) -> tuple[int, list[Retargeted], list[Bones]]:
    """The status, the clips that are left for the caller to save, and each clip's bones."""
    captures, status = open_captures(file, reading), 0
    paths = outputs.for_clips(file, captures, own_form=False)
    by_output: dict[Path, list[Retargeted]] = defaultdict(list)
    for index, made in clip_results(captures, retarget, jobs).items():
        if isinstance(made, FootslipError):
            status = console.complain(made)
        else:
            by_output[paths[index]].append(made)
    done = [each for clips in by_output.values() for each in clips]
    if not outputs.named:
        for path, clips in by_output.items():
            _save(character, clips, path)
    return status, done if outputs.named else [], [each.bones for each in done]


def _retarget(
    target: CharacterFile, settings: RetargetSettings, as_json: bool, source: Capture
) -> Retargeted:
    done = target.retarget(source, settings)
    change = done.capture.changed_to(done.capture.clip)
    figures = done.as_json() if as_json else None
    outcome = Outcome(source.label, change, done.result.summary(), done.notes, figures)
    return Retargeted(outcome, name_for(source), _bones_of(done.performer))


def _save(character: MotionFile, clips: list[Retargeted], path: Path) -> None:
    """Each clip gets a name that no earlier one has."""
    outcomes: list[Outcome] = []
    taken: list[str] = []
    for outcome, wanted_name, _ in clips:
        taken.append(name := free_name(wanted_name, character, taken))
        assert outcome.change.new
        change = replace(outcome.change, new=replace(outcome.change.new, name=name))
        figures = outcome.figures and outcome.figures | {"name": name}
        outcomes.append(replace(outcome, change=change, figures=figures))
    save_outcomes(character, outcomes, path)


def _plan(args: Namespace, inputs: Inputs) -> Outputs:
    """Refuse what can be refused before any work."""
    others, kind, output = [args.to, *filter(None, [args.map])], args.format, args.output
    if not (kind or names_a_file(output)):
        kind = args.to.suffix[1:].lower() if is_motion_file(args.to) else "bvh"
    outputs = plan_outputs(inputs, output, kind, args.force, others, joined=format_of(output).scene)
    if outputs.named:
        outputs.check(output)
    if args.save_map:
        if args.save_map.suffix.lower() != ".toml":
            raise FootslipError("a map's name must end in .toml", file=str(args.save_map))
        outputs.check(args.save_map)
    return outputs


def _bones_of(character: Character) -> Bones:
    return names_of(character.humanoid, character.gait.clip.skeleton), character.humanoid.guessed


def _save_map(source: Bones, target: Bones, path: Path) -> None:
    write_map(BoneMap(source[0], target[0]), path, source[1], target[1])
    console.remark(f"{path}: wrote the bone map")
