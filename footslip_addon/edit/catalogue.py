"""Every edit, for the command, the operators and the study file to offer alike.

To add an edit, write its function and its settings, and give it an entry in `EDITS`.
"""

from dataclasses import dataclass
from importlib import import_module

from . import settings
from .result import EditInput, EditResult
from .settings import EditSettings

ALONE, PERHAPS_TWO, TWO, SEVERAL = (1, 1), (1, 2), (2, 2), (2, 1000)


@dataclass(frozen=True)
class Edit:
    function: str  # after its module, which is imported only when the edit is run
    settings: type[EditSettings]
    about: str
    # In a study file the edit is off unless one of these keys is set, and its name alone stands
    # for the first. "file" is a key that only studies have, and names the second clip.
    enabled_by: tuple[str, ...]
    clips: tuple[int, int] = ALONE  # the fewest and the most that it takes
    second_at_rest: bool = False  # only the second clip's rest pose is used

    def run(self, inputs: EditInput, options: EditSettings) -> EditResult:
        module, _, name = self.function.rpartition(".")
        result: EditResult = getattr(import_module(f".{module}", __package__), name)(
            inputs, options
        )
        return result


# In the order in which a study applies them.
EDITS = {
    "repose": Edit(
        "repose.repose",
        settings.ReposeSettings,
        "Change the rest pose, and keep the motion",
        ("rest",),
        PERHAPS_TWO,
        second_at_rest=True,
    ),
    "smooth": Edit("smooth.smooth", settings.SmoothSettings, "Filter out noise", ("filter",)),
    "exaggerate": Edit(
        "layers.exaggerate.exaggerate",
        settings.ExaggerateSettings,
        "Make the movements larger or smaller",
        ("factor",),
    ),
    "offset": Edit(
        "offset.offset",
        settings.OffsetSettings,
        "Change the pose at a few frames, smoothly",
        ("keys",),
    ),
    "blend": Edit(
        "mixing.blend.blend", settings.BlendSettings, "Mix two clips, in step", ("file",), TWO
    ),
    "join": Edit(
        "mixing.join.join",
        settings.JoinSettings,
        "Join clips at their most alike poses",
        ("file",),
        SEVERAL,
    ),
    "loop": Edit("loop.loop", settings.LoopSettings, "Make a clip loop", ("span",)),
    "add": Edit(
        "layers.add.add",
        settings.AddSettings,
        "Add the second clip's movement to the first",
        ("file",),
        TWO,
    ),
    "follow": Edit(
        "follow.follow",
        settings.FollowSettings,
        "Walk or run along a curve, at any speed",
        ("path",),
    ),
    "warp": Edit(
        "retime_warp.warp",
        settings.WarpSettings,
        "Warp time through keys, or to align footfalls",
        ("keys", "step_time", "file"),
        PERHAPS_TWO,
    ),
    "retime": Edit(
        "retime_warp.retime",
        settings.RetimeSettings,
        "Scale, shift, trim or resample time",
        ("speed", "start", "end", "shift", "fps"),
    ),
}
