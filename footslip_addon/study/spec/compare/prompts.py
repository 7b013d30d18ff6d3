"""A comparison's cells: one for each prompt and method. Files of one name are one prompt."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from ....errors import FootslipError
from ....formats.catalogue import SUFFIXES, is_motion_file
from ....formats.settings import ImportSettings
from ....words import counted, short_list
from ..design import Cell, Design
from ..settings import SECOND, Value, Values
from .listing import (
    VIDEO_SUFFIXES,
    Sample,
    files_of,
    folded,
    is_video_file,
    motion_samples,
    video_samples,
)
from .section import CompareSection, Method
from .sounds import notes_on_timing, sound_files
from .texts import prompt_texts

PROMPT, METHOD = "prompt", "method"  # the two factors
MOST_NAMED = 20  # prompts in one sentence
_OWN_KEYS = ("motion.file", "match.", "crowd.", f"{SECOND}.")


@dataclass(frozen=True)
class Comparison:
    texts: dict[str, str]  # by the prompt's name
    of_videos: bool
    sound: bool  # it is played if there is any
    sound_files: dict[str, Path]  # by the prompt's name, where not only its videos have it
    faults: list[str]  # files that are missing or double, which planning reports with any others
    notes: list[str]


def compared_cells(
    section: CompareSection, design: Design, home: Path
) -> tuple[list[Cell], Comparison]:
    """`design` has the study's other settings, which all the clips share."""
    _check(section, design)
    files = {method.name: files_of(method) for method in section.methods}
    of_videos = has_videos(section, files)
    found: dict[str, dict[str, Sample]] = defaultdict(dict)  # by folded name, and by method
    faults: list[str] = []
    for method in section.methods:
        own = files[method.name]
        reading = _import_settings(design.fixed | method.values)
        samples = video_samples(method, own) if of_videos else motion_samples(method, own, reading)
        for sample in samples:
            if (first := found[folded(sample.name)].setdefault(method.name, sample)) is not sample:
                both, pattern = f"{first.file.name} and {sample.file.name}", first.file.suffix
                faults.append(
                    f"{method.name} has {sample.name} twice, in {both}; remove one, or choose "
                    f'with a pattern such as "{method.folder.name}/*{pattern}"'
                )
    named = {next(iter(own.values())).name: own for _, own in sorted(found.items())}
    gaps, notes = _gaps(named, section.methods), []
    if gaps and section.shared_only:
        shared = {name: own for name, own in named.items() if len(own) == len(section.methods)}
        notes.append(f"Left out {counted(len(named) - len(shared), 'prompt')}: {'; '.join(gaps)}.")
        named = shared
    else:
        faults += gaps
    if not named:
        raise FootslipError("; ".join(["no prompt has a file of every method", *gaps]))
    texts, text_notes = prompt_texts(
        {n: [*own.values()] for n, own in named.items()}, section, home
    )
    sounds, sound_faults = sound_files([*named], section)
    notes += text_notes + _notes_on_rates(named)
    notes += notes_on_timing(design.fixed) if sounds and not of_videos else []
    shared_values: dict[str, Value] = {} if of_videos else {"motion.same_body": True}
    cells = [
        Cell({PROMPT: name, METHOD: method}, shared_values | design.fixed | sample.values)
        for name, own in named.items()
        for method, sample in own.items()
    ]
    faults += sound_faults
    return cells, Comparison(texts, of_videos, bool(section.sound), sounds, faults, notes)


def _notes_on_rates(prompts: dict[str, dict[str, Sample]]) -> list[str]:
    methods: dict[float, dict[str, None]] = defaultdict(dict)
    for method, sample in (each for own in prompts.values() for each in own.items()):
        if sample.assumed_fps:
            methods[sample.assumed_fps][method] = None
    return [
        f"Arrays of {short_list([*names])} state no frame rate, and are read at {fps:g} fps. "
        "If that is wrong, give the method's source_fps."
        for fps, names in methods.items()
    ]


def _check(section: CompareSection, design: Design) -> None:
    if not section.methods:
        raise FootslipError('[compare] needs its folders, as in methods = ["real", "ours"]')
    for name in design.factors:
        raise FootslipError(f"a comparison varies only the method and the prompt, and not {name}")
    for key in (key for key in design.fixed if key.startswith(_OWN_KEYS)):
        raise FootslipError(f"{key} cannot be set beside [compare], whose folders give the clips")


def has_videos(section: CompareSection, files: dict[str, list[Path]]) -> bool:
    """Generators often write a video beside each motion, so motion is taken if all have it."""
    if empty := [str(method.folder) for method in section.methods if not files[method.name]]:
        suffixes = ", ".join([SUFFIXES, *VIDEO_SUFFIXES])
        raise FootslipError(f"there is no motion or video ({suffixes}) in {', '.join(empty)}")
    no_motion = [name for name, own in files.items() if not any(map(is_motion_file, own))]
    no_video = [name for name, own in files.items() if not any(map(is_video_file, own))]
    if no_motion and no_video:
        raise FootslipError(
            f"there are only videos in {', '.join(no_motion)} and only motion in "
            f"{', '.join(no_video)}, so their look would tell the method. Give all the same kind"
        )
    return bool(no_motion)


def _import_settings(values: Values) -> ImportSettings:
    keys = {name: f"motion.{name}" for name in ImportSettings.options()}
    return ImportSettings(**{name: values[key] for name, key in keys.items() if key in values})  # type: ignore[arg-type]


def _gaps(prompts: dict[str, dict[str, Sample]], methods: tuple[Method, ...]) -> list[str]:
    lacking = {
        m.name: [name for name, own in prompts.items() if m.name not in own] for m in methods
    }
    return [f"{m} lacks {short_list(names, MOST_NAMED)}" for m, names in lacking.items() if names]
