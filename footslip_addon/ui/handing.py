"""Make a new action the one that the sidebar is about."""

from ..feet.gait import Gait
from ..scene.rig import Rig
from ..scene.takes import Take
from . import analysis, compare, guides, preview, switching


def hand_over(take: Take, rig: Rig, before: Gait, in_time: bool = True) -> None:
    """Analyze the new action next. Unless it is `in_time` with the old, it gets no guides of it."""
    obj = rig.object
    if in_time:
        guides.share(obj, take.before, take.after)
    else:
        guides.find(obj, make=True)
    switching.remember(take)
    preview.keep(obj)
    preview.reset_sliders(rig.scene)
    analysis.store_analysis(rig, before)
    compare.remember(take, analysis.saved(obj))
