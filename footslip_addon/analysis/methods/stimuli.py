"""What the clips showed: the scene, the video, and how conditions and levels differed."""

import statistics
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, pairwise
from pathlib import PurePath
from typing import Any

from ...experiment.schema import Condition, Factors, Stimulus, level_values
from ...files import Json
from ...stimuli.soccer.settings import SKILLS
from ...study.spec.design import levels_by_factor
from ...study.spec.settings import (
    GENERATED,
    GENERATORS,
    HOP,
    NONE,
    SECOND,
    VIDEO_FILE,
    Value,
    is_path,
    option_of,
)
from ...study.spec.values import factor_name
from ...words import counted
from ..ranking.votes import clip_numbers, is_comparison, method_names
from ..sample import Sample
from ..terms import Terms, description, graded
from ..wording import amount, listed, with_unit
from .presentation import display
from .prose import MOST_LISTED, either, level_list, quoted, sentence, span, were

Settings = dict[str, Value]

_WORDS = Terms()  # of settings, which keep their signs
CAMERAS = {
    "side": "stood still, side-on to the path",
    "front": "stood still, facing the character",
    "three-quarter": "stood still, ahead of the character and to one side",
    "strawn-still": "stood still beside the path, looking down at 35°",
    "strawn-tracking": "travelled beside the path while turning to keep the character centred",
    "follow": "travelled with the character",
    "orbit": "circled the character",
    "dolly": "travelled with the character while changing its distance",
    "pan": "slid past the crowd from left to right",
    "corridor": "ran up a corridor through the crowd and back",
    "circle": "stood still while the character went round a circle",
}
# A moving camera's own settings, which are told even at their defaults.
_CAMERA_SPEEDS = {"strawn-tracking": "track", "orbit": "orbit", "pan": "pan", "corridor": "run"}
_DIRECTIONS = {
    "inject.front": (
        "A planted foot slid",
        {"gliding": "forwards", "moonwalking": "backwards"},
        "",
    ),
    "inject.speed": (
        "A speed error is the percentage by which the body travelled",
        {"gliding": "faster", "moonwalking": "slower"},
        " than its steps",
    ),
}
# The scene's sentences list every value of these.
_IN_SCENE: tuple[str, ...] = ("stage.stage", "camera.camera", "motion.file", "cloth.garment")
_BODIES = ("character.character", f"{SECOND}.character.character")
_IN_SCENE += ("character.colour", "character.character", "walk.speed", "hop.height", "hop.period")
# These are told by the video's own sentence, or do not change what is seen.
_UNTOLD: tuple[str, ...] = ("seed", "render.size", "render.fps", "render.seconds", "render.engine")
_UNTOLD += ("render.device", "camera.distance", "camera.fit", "stage.length", "stage.width")
_UNTOLD += ("distractors.style", f"{SECOND}.walk.style")
_UNTOLD += ("motion.repeat", "motion.contacts")


class _Clips:
    """The settings of some clips. It remembers which have been told, so that the rest can be."""

    def __init__(self, clips: list[Stimulus]) -> None:
        self.clips, self.told = clips, set(_UNTOLD)
        self._settings = [_settings_of(clip) for clip in clips]

    def each(self, key: str) -> list[Value]:
        """The second character has the first one's value unless it has its own."""
        first, default = key.removeprefix(f"{SECOND}."), option_of(key).default
        return [own.get(key, own.get(first, default)) for own in self._settings]

    def usual(self, key: str) -> list[Value]:
        """What each clip would have if the key were not set."""
        if key.startswith(SECOND):
            return self.each(key.removeprefix(f"{SECOND}."))
        return [option_of(key).default] * len(self.clips)

    def values(self, key: str) -> list[Value]:
        return list(dict.fromkeys(self.each(key)))

    def tell(self, key: str) -> list[Value]:
        """One that varies is not done with, since it remains to say where it does."""
        if len(values := self.values(key)) == 1:
            self.told.add(key)
        return values

    def words(self, key: str) -> str:
        return level_list(_WORDS, key, self.tell(key), "or")

    def untold(self) -> list[str]:
        keys = dict.fromkeys(key for own in self._settings for key in own)
        return [key for key in keys if key not in self.told]

    def share_with_second(self) -> float:
        return statistics.mean(any(k.startswith(SECOND) for k in own) for own in self._settings)


def _settings_of(clip: Stimulus) -> Settings:
    """Those that are not at their defaults, and a few that matter even if they are."""
    own = clip["settings"]
    keys = ["crowd.system"] if own.get("crowd.count") else []
    if any(key.startswith("match.") for key in own):
        keys = ["match.detail", *(["match.teams"] if own.get("match.file") == GENERATED else [])]
    values = {key: option_of(key).default for key in keys} | own
    return {k: PurePath(str(v)).name if is_path(k, v) else v for k, v in values.items()}


def stimuli(sample: Sample) -> Iterator[str]:
    if is_comparison(protocol := sample.protocol):
        yield from _compared(sample)
        return
    shown = sorted({trial["condition"] for own in sample.trials.values() for trial in own})
    conditions = [protocol["conditions"][index] for index in shown]
    items = [item for each in conditions for level in each["levels"] for item in level["items"]]
    tested = dict.fromkeys(item["clip"] for item in items)
    others = dict.fromkeys(k for item in items for slot in item["references"] for k in slot)
    unswapped = dict.fromkeys(item["clip"] for item in items if not item["swapped"])
    clips = _Clips([protocol["clips"][index] for index in unswapped])
    yield from _video(sample, [protocol["clips"][index] for index in tested | others])
    yield from _match(clips) if "match.detail" in clips.untold() else _scene(sample, clips)
    design = [*_levels(conditions), *_factors(sample, conditions, clips)]
    yield from _other_settings(clips)
    yield from design
    yield from _baseline(sample, conditions)
    yield from _references(clips, [protocol["clips"][k] for k in others if k not in tested])
    if len(shown) < len(protocol["conditions"]):
        yield f"Only these {len(shown)} of the {len(protocol['conditions'])} conditions were run."
    yield from display(sample)


def _compared(sample: Sample) -> Iterator[str]:
    protocol = sample.protocol
    clips, names = _Clips(protocol["clips"]), [*map(quoted, method_names(protocol))]
    prompts = counted(int(clip_numbers(protocol)[1].max()) + 1, "prompt")
    yield from _video(sample, clips.clips)
    yield f"There was one for each of {len(names)} methods ({listed(names)}) and {prompts}."
    if _are_copies(clips.clips):
        yield "They were existing videos, all encoded again in that one format, without sound."
    else:
        yield from _scene(sample, clips)
        clips.told |= {key for key in clips.untold() if len(clips.values(key)) > 1}  # in reading
        yield from _other_settings(clips)
    yield from display(sample)


def _are_copies(clips: list[Stimulus]) -> bool:
    return all(VIDEO_FILE in clip["settings"] for clip in clips)


def _records(sample: Sample, clips: list[Stimulus]) -> list[Json]:
    """The manifest speaks only for clips that are still those that were seen."""
    known = {clip["sha256"]: clip for clip in (sample.manifest or {"clips": []})["clips"]}
    found = [known[clip["sha256"]] for clip in clips if clip["sha256"] in known]
    return found if len(found) == len(clips) else []


def _video(sample: Sample, clips: list[Stimulus]) -> Iterator[str]:
    sizes = either(f"{clip['width']} × {clip['height']}" for clip in clips)
    seconds, every = span((clip["seconds"] for clip in clips), 3), _Clips(clips)
    rates = either(amount(float(each), 5) for each in every.values("render.fps"))
    facts = f"The stimuli were {counted(len(clips), 'video clip')} of {seconds} s"
    facts += f" at {sizes} pixels and {rates} frames per second"
    if sample.simulated:
        yield f"{facts}, as planned; none was shown to anyone."
    elif _are_copies(clips):
        yield f"{facts}."
    elif sample.manifest and _records(sample, clips):
        versions = sample.manifest["versions"]
        tools = f"Blender {versions['blender']} by Footslip {versions['footslip']}"
        yield f"{facts}, rendered with {every.words('render.engine')} in {tools}."
    else:
        yield f"{facts}, rendered with {every.words('render.engine')} by Footslip."


def _match(clips: _Clips) -> Iterator[str]:
    files = clips.tell("match.file")
    kinds = either("simulated" if each == GENERATED else "recorded" for each in files if each)
    yield f"They showed {kinds} soccer play, with the camera following the ball."
    if GENERATED in files:
        scale = listed([f"{skill} (they {play})" for skill, play in SKILLS.items()], "or")
        yield f"Skills are given as attackers against defenders, each {scale}."


def _scene(sample: Sample, clips: _Clips) -> Iterator[str]:
    yield sentence(f"they showed {_figures(clips)}")
    if is_comparison(sample.protocol):
        clips.told |= {"motion.file", "motion.clip"}
        if clips.tell("motion.same_body") == [True]:
            yield "The motion of every method was retargeted to this one body."
    else:
        yield sentence(f"the motion was {_motion(clips)}")
    cleaned = clips.tell("inject.clean_first")
    is_read = bool({*clips.values("motion.file")} - GENERATORS.keys())
    if cleaned == [True]:
        yield "Any foot slip in it was removed first."
    elif is_comparison(sample.protocol) and clips.values("clean.method") == [NONE]:
        yield "Each motion kept its own foot slip."
    elif cleaned == [False] and is_read and any("inject." in key for key in clips.untold()):
        yield "Any foot slip in it was left, and so adds to the amounts below."
    if clips.share_with_second():
        yield "The second figure was like the first, except as stated."
    if any(clips.values("distractors.count")):
        count = clips.words("distractors.count")
        walkers = "walker, who did" if count == "1" else "walkers, who did"
        yield f"The scene also had {count} other {walkers} not slip."
    floors = [description("stage.stage", each) for each in clips.tell("stage.stage")]
    yield f"The floor and background showed {', or '.join(floors)}."
    cameras = [str(each) for each in clips.tell("camera.camera")]
    moves = [_camera(clips, each) for each in cameras]
    yield f"The camera {'either ' if len(moves) > 1 else ''}{', or '.join(moves)}."
    layouts = (each.get("layout", {}) for each in _records(sample, clips.clips))
    distances = [each["distance"] for each in layouts if each.get("distance")]
    if distances and not any(clips.values("crowd.count")):
        yield f"Its distance from the point at which it aimed was {span(distances, 2)} m."


def _is_own(character: object) -> bool:
    return option_of(_BODIES[0]).names_file(character)


def _own_figures(clips: _Clips) -> str:
    """Where some are skinned characters, from the researcher's files."""

    def bodies(key: str) -> str:
        return either(
            f"the skinned character {each}"
            if _is_own(each)
            else f"a mannequin made of {_WORDS.level(_BODIES[0], each)}"
            for each in clips.tell(key)
        )

    figures = bodies(_BODIES[0])
    if (counts := clips.tell("crowd.count")) not in ([0], [1]):
        figures = (
            f"a crowd of {level_list(_WORDS, 'crowd.count', counts, 'or')} copies of {figures}"
        )
    elif share := clips.share_with_second():
        figures += f"{', in some clips' if share < 1 else ','} beside {bodies(_BODIES[1])}"
    return f"{figures}, with the motion retargeted to each skinned character"


def _figures(clips: _Clips) -> str:
    if any(_is_own(level) for key in _BODIES for level in clips.values(key)):
        return _own_figures(clips)
    shape = clips.words("character.character")
    garments = clips.tell("cloth.garment")
    named = (_WORDS.level("cloth.garment", each) for each in garments)
    worn = either("no garment" if each == NONE else f"a {each}" for each in named)
    body = f"made of {shape}" + ("" if garments == [NONE] else f", wearing {worn}")
    if (counts := clips.tell("crowd.count")) not in ([0], [1]):
        return f"a crowd of {level_list(_WORDS, 'crowd.count', counts, 'or')} mannequins {body}"
    if counts == [1] and True in clips.tell("crowd.vary_colour"):
        return f"one mannequin {body}"
    colour = clips.words("character.colour")
    if not (share := clips.share_with_second()):
        return f"one {colour} mannequin {body}"
    other = clips.words(f"{SECOND}.character.colour")
    if share < 1:
        return f"one {colour} mannequin {body}, in some clips with a second, {other} one"
    pair = f"both {colour}" if other == colour else f"the first {colour} and the second {other}"
    return f"two mannequins, {pair}, {body}"


def _motion(clips: _Clips) -> str:
    files, kinds = clips.tell("motion.file"), []
    # A clip with no generated walk has no style, which is no difference to tell.
    styles = zip(clips.each("motion.file"), clips.each("walk.style"), strict=True)
    if len({style for file, style in styles if file == GENERATED}) < 2:
        clips.told.add("walk.style")
    if GENERATED in files:
        kinds.append(f"a procedurally generated walk at {clips.words('walk.speed')}")
    if HOP in files:
        height, period = clips.words("hop.height"), clips.words("hop.period")
        kinds.append(f"a procedurally generated hop on one foot, {height} high every {period}")
    # Files in different folders may share a name, and their labels tell them apart.
    pairs = zip(clips.clips, clips.each("motion.file"), strict=True)
    labels = {c["factors"].get("motion.file", f): None for c, f in pairs if f not in GENERATORS}
    paths = [PurePath(str(each)) for each in labels]
    if read := [quoted(each.name if each.is_absolute() else each.as_posix()) for each in paths]:
        names = f" ({listed(read)})" if len(read) <= MOST_LISTED else ""
        kinds.append(f"taken from {counted(len(read), 'motion file')}{names}")
    loops = ", played as a loop" if clips.tell("motion.loop") == [True] else ""
    return ", or ".join(kinds) + loops


def _camera(clips: _Clips, camera: str) -> str:
    words = CAMERAS[camera]
    if camera not in _CAMERA_SPEEDS:
        return words
    clips.told.add(key := f"camera.{_CAMERA_SPEEDS[camera]}_speed")
    pairs = zip(clips.each("camera.camera"), clips.each(key), strict=True)
    speeds = [speed for own, speed in pairs if own == camera]
    if camera == "orbit" and not any(speeds):
        return "kept one angle to the character"
    return f"{words} (at {level_list(_WORDS, key, speeds, 'or')})"


def _levels(conditions: list[Condition]) -> Iterator[str]:
    """Conditions with the same levels are told together."""
    kinds: dict[tuple[str, str], dict[tuple[float, ...], list[Factors]]] = defaultdict(dict)
    for each in (condition for condition in conditions if condition["factor"]):
        alike = kinds[each["factor"], each["direction"]]
        alike.setdefault(tuple(level_values(each)), []).append(each["factors"])
    parts = []
    for (factor, direction), alike in kinds.items():
        terms, every = Terms(frozenset([factor])), [x for cells in alike.values() for x in cells]
        for levels, cells in alike.items():
            amounts = _steps(terms, factor, levels) or level_list(terms, factor, levels)
            parts.append((graded(factor, direction)[0] + _where(cells, every), amounts))
    if len(parts) == 1:
        yield "The levels of {} were {}.".format(*parts[0])
    elif parts:
        yield f"The levels were: {'; '.join(f'for {what}, {x}' for what, x in parts)}."
    yield from _meanings([*kinds])


def _where(cells: list[Factors], among: list[Factors]) -> str:
    if len(cells) == len(among):
        return ""
    own, every = levels_by_factor(cells), levels_by_factor(among)
    names = [name for name in own if len(own[name]) < len(every[name])]
    phrases = [either(_WORDS.phrase(name, level) for level in own[name]) for name in names]
    return f" with {listed(phrases)}" if phrases else " in some conditions"


def _meanings(kinds: list[tuple[str, str]]) -> Iterator[str]:
    """Defines the words for each factor and direction."""
    for key, (start, ways, end) in _DIRECTIONS.items():
        own = [way for way in ways if any(f.endswith(key) and d == way for f, d in kinds)]
        if own:
            yield f"{start} {either(f'{ways[way]} ({way})' for way in own)}{end}."


def _baseline(sample: Sample, conditions: list[Condition]) -> Iterator[str]:
    lowest = [each["levels"][0] for each in conditions if each["direction"]]
    clips = [item["clip"] for level in lowest if level["level"] == 0 for item in level["items"]]
    slips = [sample.protocol["clips"][index].get("slip") for index in clips]
    if measured := [each for each in slips if each is not None]:
        yield f"At level 0, the slip in the clips measured {span(measured, 2)} mm per step."


def _steps(terms: Terms, factor: str, levels: tuple[float, ...]) -> str:
    """Empty unless there are many levels, evenly spaced."""
    steps = {round(b - a, 6) for a, b in pairwise(levels)}
    if len(levels) < 6 or len(steps) > 1:
        return ""
    ends = " to ".join(terms.levels(factor, [levels[0], levels[-1]]))
    unit = unit if (unit := terms.unit(factor)) in ("%", "deg") else ""
    return f"{ends} in increments of {with_unit(amount(steps.pop(), 6), unit)}"


def _factors(sample: Sample, conditions: list[Condition], clips: _Clips) -> Iterator[str]:
    every = levels_by_factor(clip["factors"] for clip in clips.clips)
    derived = levels_by_factor(each["factors"] for each in conditions).items()
    every |= {name: x for name, x in derived if name not in every and "direction" not in name}
    told = {sample.rules["sides"], *(each["factor"] for each in conditions)}
    names = [name for name, levels in every.items() if len(levels) > 1 and name not in told]
    clips.told |= {key for key in clips.untold() if factor_name(key) in (*names, *told)}
    texts = {name: _factor(name, every[name], clips) for name in names}
    if "motion.file" in names and "motion.file" in sample.rules["pool"]:  # they are named above
        texts["motion.file"] = "the motions"
    if varied := [texts[name] for name in names if name not in sample.rules["pool"]]:
        yield f"The conditions differed in {listed(varied)}."
    if pooled := [texts[name] for name in names if name in sample.rules["pool"]]:
        yield f"Within a condition, answers were pooled over {listed(pooled)}."
    for key in clips.untold():
        if len(clips.values(key)) > 1 and key not in _IN_SCENE:
            yield f"The {_WORDS.factor(key)} was {_by_two_factors(key, names, clips)}."
    if any(clips.values("cloth.level")):
        top = clips.words("cloth.levels")
        yield f"Cloth stiffness is on a scale from 1 (limp) to {top} (rigid)."


def _by_two_factors(key: str, names: list[str], clips: _Clips) -> str:
    """The values of a setting that no one factor decides."""
    for pair in combinations(names, 2):
        cells: list[tuple[Any, ...]] = [
            tuple(map(clip["factors"].get, pair)) for clip in clips.clips
        ]
        rows = dict.fromkeys(zip(cells, clips.each(key), strict=True))
        if len(rows) == len(set(cells)) <= MOST_LISTED and all(None not in c for c in cells):
            return "; ".join(
                f"{_WORDS.named(key, value)} with {listed([*map(_WORDS.phrase, pair, cell)])}"
                for cell, value in rows
            )
    return f"{level_list(_WORDS, key, clips.values(key), 'or')}, depending on the clip"


def _factor(name: str, levels: list[Value], clips: _Clips) -> str:
    """A level that the study named is followed by the settings that it stands for."""
    meanings: dict[Value, Settings] = defaultdict(dict)
    of_clips = [clip["factors"].get(name) for clip in clips.clips]
    for key in clips.untold() if len(levels) <= MOST_LISTED else ():
        rows = [*zip(of_clips, clips.each(key), clips.usual(key), strict=True)]
        values = {(level, value) for level, value, _ in rows if level is not None}
        if len(values) == len(levels) and len({value for _, value in values}) > 1:
            for level, value, usual in rows:
                is_news = value != level if key in _IN_SCENE else value != usual
                if level is not None and is_news:
                    meanings[level][key] = value
            clips.told |= set() if None in of_clips else {key}
    if not meanings:
        return f"{_WORDS.factor(name)} ({level_list(_WORDS, name, levels)})"
    parts = (_WORDS.named(name, level) + _having(meanings[level]) for level in levels)
    return f"{_WORDS.factor(name)} ({'; '.join(parts)})"


def _having(settings: Settings) -> str:
    first = [_WORDS.phrase(key, x) for key, x in settings.items() if not key.startswith(SECOND)]
    second = [
        _WORDS.phrase(key.removeprefix(f"{SECOND}."), x)
        for key, x in settings.items()
        if key.startswith(SECOND)
    ]
    parts = [f"with {listed(first)}"] if first else []
    parts += [f"the second character having {listed(second)}"] if second else []
    return "".join(f", {part}" for part in parts)


def _other_settings(clips: _Clips) -> Iterator[str]:
    fixed = {key: x[0] for key in clips.untold() if len(x := clips.values(key)) == 1}
    if blank := fixed.pop("render.blank", 0):
        frames = counted(int(blank), "black frame")
        yield f"Each clip began and ended with {frames}."
    fixed.pop("cloth.levels", None)  # the scale of stiffness is told with the factors
    if fixed.pop("motion.skip_standing", False):
        yield "Any standing still at the start of a motion was skipped."
    parts = [f"the {_WORDS.factor(key)} was {_WORDS.named(key, x)}" for key, x in fixed.items()]
    if parts:
        yield sentence(listed(parts))


def _references(tests: _Clips, found: list[Stimulus]) -> Iterator[str]:
    if not found:
        return
    own = _Clips(found)
    keys = dict.fromkeys([*own.untold(), *_Clips(tests.clips).untold()])
    alone = tests.share_with_second() > own.share_with_second()
    parts = ["one mannequin only"] if alone else []
    for key in (key for key in keys if not key.startswith((SECOND, "place.") if alone else SECOND)):
        values, usual = set(own.values(key)), set(tests.values(key))
        if values - usual or (len(values) > 1 and values != usual):
            parts.append(f"{_WORDS.factor(key)} {level_list(_WORDS, key, own.values(key), 'or')}")
    count = f"{len(found)} {were(len(found))} used only as"
    how = f", with {listed(parts)}" if parts else ""
    yield f"Of the clips, {count} {'a reference' if len(found) == 1 else 'references'}{how}."
