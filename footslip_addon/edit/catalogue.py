"""Every edit, for the command, the operators and the study file to offer alike."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from . import settings
from .blend_join import blend, join
from .follow import follow
from .loop import loop
from .offset import offset
from .repose import repose
from .result import EditInput, EditResult
from .retime_warp import retime, warp
from .smooth import smooth

ALONE, PERHAPS_TWO, TWO, SEVERAL = (1, 1), (1, 2), (2, 2), (2, 1000)


@dataclass(frozen=True)
class Edit:
    run: Callable[[EditInput, Any], EditResult]
    settings: type[settings.EditSettings]
    about: str
    clips: tuple[int, int] = ALONE  # the fewest and the most that it takes


# In the order in which a study applies them.
EDITS = {
    "repose": Edit(
        repose, settings.ReposeSettings, "Change the rest pose, and keep the motion", PERHAPS_TWO
    ),
    "smooth": Edit(smooth, settings.SmoothSettings, "Filter out noise"),
    "offset": Edit(offset, settings.OffsetSettings, "Change the pose at a few frames, smoothly"),
    "blend": Edit(blend, settings.BlendSettings, "Mix two clips, in step", TWO),
    "join": Edit(join, settings.JoinSettings, "Join clips at their most alike poses", SEVERAL),
    "loop": Edit(loop, settings.LoopSettings, "Make a clip loop"),
    "follow": Edit(follow, settings.FollowSettings, "Walk or run along a curve, at any speed"),
    "warp": Edit(
        warp, settings.WarpSettings, "Warp time through keys, or to align footfalls", PERHAPS_TWO
    ),
    "retime": Edit(retime, settings.RetimeSettings, "Scale, shift, trim or resample time"),
}
