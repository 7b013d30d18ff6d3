"""Give a clip from any source the form that every reader of BVH takes."""

from dataclasses import replace

import numpy as np

from ...motion import rotations as rot
from ...motion.clip import Clip, Skeleton
from ...motion.hierarchy import depth_first, reordered
from ...words import unused_name

STILL = 5e-5  # metres; less movement along a bone is the rounding of another format
_BRACKETS = str.maketrans("{}[]", "()()")


def as_one_tree(clip: Clip) -> Clip:
    """With its joints depth first. Several roots hang from a new one: three.js reads no second."""
    if len((own := clip.skeleton).roots) > 1:
        offsets, tips = (np.insert(each, 0, 0, axis=0) for each in (own.offsets, own.tips))
        parents = (-1, *(parent + 1 for parent in own.parents))
        name = unused_name("Root", set(own.names))
        own = Skeleton((name, *own.names), parents, offsets, tips)
        rotations = np.insert(clip.rotations, 0, rot.IDENTITY, axis=1)
        clip = Clip(own, rotations, np.insert(clip.translations, 0, 0, axis=1), clip.fps)
    free = replace(clip, skeleton=replace(own, fixed=frozenset()))
    return reordered(free, depth_first(range(len(own)), own.parents))


def with_still_bones(clip: Clip) -> Clip:
    """A joint that keeps one place in its parent has that for its offset, and needs no channels."""
    own, places = clip.skeleton, clip.translations.copy()
    middle = (places.min(axis=0) + places.max(axis=0)) / 2
    still = (np.ptp(places, axis=0).max(axis=1) < 2 * STILL) & (np.array(own.parents) >= 0)
    elsewhere = still & (np.abs(middle - own.offsets).max(axis=1) > STILL)
    offsets = np.where(elsewhere[:, None], middle, own.offsets)
    places[:, still] = offsets[still]
    return replace(clip, skeleton=replace(own, offsets=offsets), translations=places)


def plain_names(names: tuple[str, ...]) -> list[str]:
    """Each is one word, and differs from the others."""
    printable = ("".join(c if c.isprintable() else " " for c in name) for name in names)
    words = ["_".join(name.translate(_BRACKETS).split()) or "Joint" for name in printable]
    taken, seen = set(words), set[str]()
    for index, word in enumerate(words):
        if word in seen:
            words[index] = unused_name(word, taken)
            taken.add(words[index])
        seen.add(word)
    return words
