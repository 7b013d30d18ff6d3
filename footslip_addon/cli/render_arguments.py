"""The arguments of the commands that run a Blender."""

from argparse import ArgumentParser
from pathlib import Path

from ..render.settings import RenderSettings
from ..stimuli.settings import CameraSettings, CharacterSettings, StageSettings
from ..stimuli.soccer.settings import GENERATED, MatchSettings
from . import render
from .flags import add_files, add_flags, add_output

VIDEO = "An .mp4, or for frames a .png or a folder"


def demo(parser: ArgumentParser) -> None:
    parser.set_defaults(run=render.demo)
    folder = Path("footslip-demo")
    add_output(parser, f"The folder to write to (default: {folder})", default=folder)
    add_flags(parser, RenderSettings, ["engine"])


def clip(parser: ArgumentParser) -> None:
    parser.set_defaults(run=render.render)
    add_files(parser)
    add_output(parser, VIDEO, required=True)
    for settings in (RenderSettings, CharacterSettings, StageSettings, CameraSettings):
        add_flags(parser, settings)


def cloth(parser: ArgumentParser) -> None:
    _add_bake(parser, "cloth", "A folder")


def impostor(parser: ArgumentParser) -> None:
    _add_bake(parser, "impostor", "A folder")


def crowd(parser: ArgumentParser) -> None:
    _add_bake(parser, "crowd", VIDEO)


def _add_bake(parser: ArgumentParser, name: str, output: str) -> None:
    parser.set_defaults(run=getattr(render, name))
    add_files(parser)
    add_output(parser, output, required=True)
    about = f"Where bakes are kept for next time (default: {render.BAKES}, with the output)"
    parser.add_argument("--bakes", type=Path, metavar="DIR", help=about)
    for title, kinds in render.BAKE_OPTIONS[name].items():
        group = parser.add_argument_group(title)
        for kind in kinds:
            add_flags(group, kind)


def match(parser: ArgumentParser) -> None:
    parser.set_defaults(run=render.match)
    add_output(parser, VIDEO, required=True)
    about = f"A RoboCup log (.rcg, .rcg.gz), a table (.csv), or {GENERATED}"
    parser.add_argument("tracks", metavar="TRACKS", help=about)
    about = "Read and animate the tracks, report on them, and render nothing"
    parser.add_argument("--dry-run", action="store_true", help=about)
    add_flags(parser.add_argument_group("the match"), MatchSettings)
    add_flags(parser.add_argument_group("rendering"), RenderSettings)
