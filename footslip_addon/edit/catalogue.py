"""Every edit, for the command, the operators and the study file to offer alike.

To add an edit, write its function and its settings, and give it an entry in `EDITS`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from . import settings
from .follow import follow
from .layers.add import add
from .layers.exaggerate import exaggerate
from .loop import loop
from .mixing.blend import blend
from .mixing.join import join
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
    # In a study file the edit is off unless one of these keys is set, and its name alone stands
    # for the first. "file" is a key that only studies have, and names the second clip.
    enabled_by: tuple[str, ...]
    clips: tuple[int, int] = ALONE  # the fewest and the most that it takes
    second_at_rest: bool = False  # only the second clip's rest pose is used


# In the order in which a study applies them.
EDITS = {
    "repose": Edit(
        repose,
        settings.ReposeSettings,
        "Change the rest pose, and keep the motion",
        ("rest",),
        PERHAPS_TWO,
        second_at_rest=True,
    ),
    "smooth": Edit(smooth, settings.SmoothSettings, "Filter out noise", ("filter",)),
    "exaggerate": Edit(
        exaggerate, settings.ExaggerateSettings, "Make the movements larger or smaller", ("factor",)
    ),
    "offset": Edit(
        offset, settings.OffsetSettings, "Change the pose at a few frames, smoothly", ("keys",)
    ),
    "blend": Edit(blend, settings.BlendSettings, "Mix two clips, in step", ("file",), TWO),
    "join": Edit(
        join, settings.JoinSettings, "Join clips at their most alike poses", ("file",), SEVERAL
    ),
    "loop": Edit(loop, settings.LoopSettings, "Make a clip loop", ("span",)),
    "add": Edit(
        add, settings.AddSettings, "Add the second clip's movement to the first", ("file",), TWO
    ),
    "follow": Edit(
        follow, settings.FollowSettings, "Walk or run along a curve, at any speed", ("path",)
    ),
    "warp": Edit(
        warp,
        settings.WarpSettings,
        "Warp time through keys, or to align footfalls",
        ("keys", "step_time", "file"),
        PERHAPS_TWO,
    ),
    "retime": Edit(
        retime,
        settings.RetimeSettings,
        "Scale, shift, trim or resample time",
        ("speed", "start", "end", "shift", "fps"),
    ),
}
