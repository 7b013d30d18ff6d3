"""The commands that generate motion: walk and hop."""

from argparse import ArgumentParser, Namespace

from ...files import check_output
from ...formats.save import save_clips
from ...motion.clip import Clip
from ...motion.generate.hop import HopSettings, generate_hop
from ...motion.generate.walk import WalkSettings, generate_walk
from .. import console
from ..flags import MOTION, add_flags, add_output


def walk_arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(run=walk)
    add_output(parser, MOTION, required=True)
    add_flags(parser, WalkSettings)


def hop_arguments(parser: ArgumentParser) -> None:
    parser.set_defaults(run=hop)
    add_output(parser, MOTION, required=True)
    add_flags(parser, HopSettings)


def walk(args: Namespace) -> int:
    return _write_new("Walk", generate_walk(WalkSettings.from_attributes(args)), args)


def hop(args: Namespace) -> int:
    return _write_new("Hop", generate_hop(HopSettings.from_attributes(args)), args)


def _write_new(name: str, clip: Clip, args: Namespace) -> int:
    check_output(args.output, args.force)
    console.notes(args.output, save_clips({name: clip}, args.output))
    console.result(f"{args.output}: {len(clip)} frames at {clip.fps:g} fps")
    return 0
