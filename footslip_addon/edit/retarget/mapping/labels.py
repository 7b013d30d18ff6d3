"""What a bone's name says about it."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from ....motion.limbs import ARM, WORN, words

# The first that fits is taken. `shoulder` is a clavicle in some rigs and an upper arm in others.
_PARTS = {
    "clutter": rf"{WORN}|\bwing|feather|\btail"
    r"|pony|breast|\bbust|pectoral|weapon|sword|shield|\bgun|\bprop|slot|socket|attach|\bitem"
    r"|\bgrip|camera|backpack|armou?r|necklace|\bhat\b|\bsec\b",
    "little": r"pink(y|ie)|little|\bsmall",
    "ring": r"(\b[lr]?|hand)ring",
    "thumb": r"thumb",
    "index": r"index|pointer|fore ?finger",
    "face": r"eye|\bjaw|tongue|teeth|\b(lip|lid|ear|chin)s?\b|nose|brow|cheek|fac(e|ial)|forehead",
    "forearm": ARM.middle,
    "clavicle": r"clav|collar",
    "upper_arm": ARM.upper,
    "shoulder": r"(?<!spine )shoulder",
    "neck": r"neck",
    "head": r"head",
    "hips": r"hips?\b|pelvis",
    "spine": r"spine|chest|torso|thorax|abdomen|waist|(low|upp)er ?(back|body)|\bab\b",
    "middle": r"middle|\b[lr]?mid(\b|meta|finger)",
    "finger": r"finger(?! base)|digit",
    "palm": r"carpal|palm|\bin hand|finger base",
    "wrist": r"wrist",
    "hand": ARM.end,
}
_PATTERNS = {part: re.compile(pattern) for part, pattern in _PARTS.items()}
_HELPER = re.compile(
    r"twist|roll|\b([if]k|mch|org|vis|ctrl|control|pole|target|tweak|dummy|helper|share|offset"
    r"|cor|corrective|correction|bulge|half|fwd|bck|inner|outer|driver|bicep|tricep|scap)\b"
)
_MARKER = re.compile(
    r"\b(end|nub|tip|leaf|top|site|null)\b|(toe|head|top|hand|finger|thumb)(end|tip|nub)"
)


class Label(NamedTuple):
    part: str  # empty if the name says nothing
    helper: bool  # it twists, corrects or controls that part, and is not the part itself
    marker: bool  # it only marks where its parent ends
    text: str

    @property
    def deforms(self) -> bool:
        """Whether it is the one of Rigify's copies of a bone that the skin follows."""
        return self.text.startswith("def ")


@lru_cache(maxsize=32)
def labels_of(names: tuple[str, ...]) -> tuple[Label, ...]:
    """A word that most bones have is the character's name, and says nothing about any."""
    texts = [words(name).split() for name in names]
    counts = Counter(word for text in texts for word in set(text))
    shared = {word for word, count in counts.items() if count > 0.9 * len(names)}
    return tuple(
        _label(" ".join(word for word in text if word not in shared), name.startswith("__"))
        for name, text in zip(names, texts, strict=True)
    )


@lru_cache(maxsize=4096)
def _label(text: str, hidden: bool) -> Label:
    part = next((part for part, pattern in _PATTERNS.items() if pattern.search(text)), "")
    return Label(part, hidden or bool(_HELPER.search(text)), bool(_MARKER.search(text)), text)
