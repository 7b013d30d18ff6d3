"""The paragraph on the stimuli: the videos, their scene and design, and any references."""

from collections.abc import Iterator

from ...experiment.pairs import PROMPT
from ...experiment.schema import Stimulus
from ...study.spec.settings import (
    SECOND,
    VIDEO_FILE,
)
from ...words import counted
from ..ranking.votes import clip_numbers, has_methods, is_comparison, method_names
from ..sample import Sample
from ..wording import amount, listed
from .clip_settings import WORDS, ClipSettings, records
from .design import baseline, factor_sentences, level_sentences
from .presentation import display
from .prose import either, level_list, quoted, sentence, span, were
from .scene import match_scene, scene


def stimuli(sample: Sample) -> Iterator[str]:
    if has_methods(protocol := sample.protocol):
        yield from _compared(sample)
        return
    shown = sorted({trial["condition"] for own in sample.trials.values() for trial in own})
    conditions = [protocol["conditions"][index] for index in shown]
    items = [item for each in conditions for level in each["levels"] for item in level["items"]]
    tested = dict.fromkeys(item["clip"] for item in items)
    others = dict.fromkeys(k for item in items for slot in item["references"] for k in slot)
    unswapped = dict.fromkeys(item["clip"] for item in items if not item["swapped"])
    clips = ClipSettings([protocol["clips"][index] for index in unswapped])
    yield from _video(sample, [protocol["clips"][index] for index in tested | others])
    yield from match_scene(clips) if "match.detail" in clips.untold() else scene(sample, clips)
    design = [*level_sentences(conditions), *factor_sentences(sample, conditions, clips)]
    yield from _other_settings(clips)
    yield from design
    yield from baseline(sample, conditions)
    yield from _references(clips, [protocol["clips"][k] for k in others if k not in tested])
    if len(shown) < len(protocol["conditions"]):
        yield f"Only these {len(shown)} of the {len(protocol['conditions'])} conditions were run."
    yield from display(sample)


def _compared(sample: Sample) -> Iterator[str]:
    protocol = sample.protocol
    clips, names = ClipSettings(protocol["clips"]), [*map(quoted, method_names(protocol))]
    prompts = counted(int(clip_numbers(protocol)[1].max()) + 1, "prompt")
    yield from _video(sample, clips.clips)
    yield f"There was one for each of {len(names)} methods ({listed(names)}) and {prompts}."
    if PROMPT in sample.rules["pool"] and not is_comparison(protocol):
        yield "Answers were pooled over the prompts."
    if _are_copies(clips.clips):
        silent = "" if "sound" in sample.rules else ", without sound"
        yield f"They were existing videos, all encoded again in that one format{silent}."
    else:
        yield from scene(sample, clips)
        clips.told |= {key for key in clips.untold() if len(clips.values(key)) > 1}  # in reading
        yield from _other_settings(clips)
    if "sound" in sample.rules:
        yield "All the clips of a prompt had the same sound."
    yield from display(sample)


def _are_copies(clips: list[Stimulus]) -> bool:
    return all(VIDEO_FILE in clip["settings"] for clip in clips)


def _video(sample: Sample, clips: list[Stimulus]) -> Iterator[str]:
    sizes = either(f"{clip['width']} × {clip['height']}" for clip in clips)
    seconds, every = span((clip["seconds"] for clip in clips), 3), ClipSettings(clips)
    rates = either(amount(float(each), 5) for each in every.values("render.fps"))
    facts = f"The stimuli were {counted(len(clips), 'video clip')} of {seconds} s"
    facts += f" at {sizes} pixels and {rates} frames per second"
    if sample.simulated:
        yield f"{facts}, as planned; none was shown to anyone."
    elif _are_copies(clips):
        yield f"{facts}."
    elif sample.manifest and records(sample, clips):
        versions = sample.manifest["versions"]
        tools = f"Blender {versions['blender']} by Footslip {versions['footslip']}"
        yield f"{facts}, rendered with {every.words('render.engine')} in {tools}."
    else:
        yield f"{facts}, rendered with {every.words('render.engine')} by Footslip."


def _other_settings(clips: ClipSettings) -> Iterator[str]:
    fixed = {key: x[0] for key in clips.untold() if len(x := clips.values(key)) == 1}
    if blank := fixed.pop("render.blank", 0):
        frames = counted(int(blank), "black frame")
        yield f"Each clip began and ended with {frames}."
    fixed.pop("cloth.levels", None)  # the scale of stiffness is told with the factors
    if fixed.pop("motion.skip_standing", False):
        yield "Any standing still at the start of a motion was skipped."
    parts = [f"the {WORDS.factor(key)} was {WORDS.named(key, x)}" for key, x in fixed.items()]
    if parts:
        yield sentence(listed(parts))


def _references(tests: ClipSettings, found: list[Stimulus]) -> Iterator[str]:
    if not found:
        return
    own = ClipSettings(found)
    keys = dict.fromkeys([*own.untold(), *ClipSettings(tests.clips).untold()])
    alone = tests.share_with_second() > own.share_with_second()
    parts = ["one mannequin only"] if alone else []
    for key in (key for key in keys if not key.startswith((SECOND, "place.") if alone else SECOND)):
        values, usual = set(own.values(key)), set(tests.values(key))
        if values - usual or (len(values) > 1 and values != usual):
            parts.append(f"{WORDS.factor(key)} {level_list(WORDS, key, own.values(key), 'or')}")
    count = f"{len(found)} {were(len(found))} used only as"
    how = f", with {listed(parts)}" if parts else ""
    yield f"Of the clips, {count} {'a reference' if len(found) == 1 else 'references'}{how}."
