"""An impostor's settings, how many views it needs, and where each view lies in its textures."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from ...errors import FootslipError
from ...motion import rotations as rot
from ...motion.rotations import Array
from ...options import Settings, option
from ...words import counted

VERSION = 1  # of impostor.json
BORDER = 2  # empty texels round each picture
MAX_TEXELS = 8192**2
MAX_FRAMES = 32  # unless more are asked for
WIDE_RATIO = 3.4  # the ratio from which a figure counts as wide

# McDonnell et al. (2006), Table 2: the mean and deviation, in degrees between views, at which
# each character began to look jerky. They advise 22 views for the first group and 40 for the other.
_PLAIN = (22, ((21.6, 6.8), (26.8, 11.9)))
_WIDE = (40, ((12.2, 3.9), (18.8, 10.4), (18.9, 12.1), (20.9, 12.4)))


@dataclass(frozen=True)
class ImpostorSettings(Settings):
    views: int = option(
        0,
        "Views",
        "How many views go round the figure. 0 uses 22, or 40 for a wide figure",
        limits=(0, 360),
    )
    frames: int = option(
        0,
        "Frames",
        f"How many poses the loop has. 0 uses 30 a second, and at most {MAX_FRAMES}",
        limits=(0, 240),
    )
    texels: int = option(128, "Texels", "Each picture's height in texels", limits=(16, 2048))
    update: float = option(
        0.0,
        "Update",
        "Show a new view only after this much turning. 0 uses every view",
        limits=(0, 180),
        unit="deg",
    )


@dataclass(frozen=True)
class Atlas:
    """Pictures run along the rows from the top left: every view of one frame, and then the next."""

    views: int
    frames: int
    tile: tuple[int, int]  # a picture's width and height, in texels
    texel: float  # a texel's side, in metres
    bottom: float  # the height of a picture's lower edge, in metres
    ratio: float  # the figure's width over its depth

    @property
    def grid(self) -> tuple[int, int]:
        return self.grid_for(self.views * self.frames)

    def grid_for(self, count: int) -> tuple[int, int]:
        """The columns and rows that hold `count` pictures in a roughly square sheet."""
        columns = min(math.ceil(math.sqrt(count * self.tile[1] / self.tile[0])), count)
        return columns, math.ceil(count / columns)

    @property
    def size(self) -> tuple[int, int]:
        return self.grid[0] * self.tile[0], self.grid[1] * self.tile[1]

    @property
    def height(self) -> float:
        return self.texel * self.tile[1]

    @property
    def middle(self) -> float:
        """The height of a picture's centre above the floor, in metres."""
        return self.bottom + self.height / 2

    @property
    def bytes(self) -> int:
        """The memory for both textures, at 8 bits a channel and without mipmaps."""
        return 2 * 4 * math.prod(self.size)

    def check_size(self) -> None:
        if math.prod(self.size) > MAX_TEXELS:
            raise FootslipError(
                f"{self.views} views of {self.frames} frames at {self.tile[1]} texels need "
                f"{self.bytes / 1e6:,.0f} MB of texture, and the limit is "
                f"{8 * MAX_TEXELS / 1e6:.0f}; lower one of the three"
            )

    def acceptance(self, update: float = 0.0) -> float:
        """The share of viewers who find it smooth, if views are at least `update` degrees apart."""
        group = (_WIDE if self.ratio >= WIDE_RATIO else _PLAIN)[1]
        angle = max(360 / self.views, update)
        return float(np.mean([1 - NormalDist(*character).cdf(angle) for character in group]))

    def summary(self, update: float = 0.0) -> str:
        return (
            f"{counted(self.views, 'view')} of {counted(self.frames, 'frame')}, for a "
            f"{'wide' if self.ratio >= WIDE_RATIO else 'plain'} figure (width to depth "
            f"{self.ratio:.1f}). Predicted acceptance {self.acceptance(update):.0%}, "
            f"texture memory {self.bytes / 1e6:.1f} MB."
        )

    def as_json(self, period: float, velocity: Array, update: float) -> dict[str, Any]:
        width, height = (side * self.texel for side in self.tile)
        return {
            "version": VERSION,
            "colour": "colour.png",
            "normal": "normal.png",
            "size": self.size,
            "tile": self.tile,
            "columns": self.grid[0],
            "views": self.views,
            "frames": self.frames,
            "degrees_per_view": 360 / self.views,
            "update_degrees": update,
            "seconds": period,
            "fps": self.frames / period,
            "mirrored": False,
            "quad": {"width": width, "height": height, "bottom": self.bottom},
            "metres_per_texel": self.texel,
            "velocity": {"ahead": 0.0 - float(velocity[1]), "left": float(velocity[0])},
            "width_to_depth": round(self.ratio, 2),
            "predicted_acceptance": round(self.acceptance(update), 3),
            "texture_bytes": self.bytes,
        }


def plan_atlas(points: Array, settings: ImpostorSettings) -> Atlas:
    """Lay out the atlas for a loop in place, whose (frames, vertices, 3) are in metres, Z up."""
    low, high = float(points[..., 2].min()), float(points[..., 2].max())
    texel, ratio = (high - low) / (settings.texels - 2 * BORDER), width_to_depth(points)
    width = 2 * (math.ceil(rot.norm(points[..., :2]).max() / texel) + BORDER)
    views = settings.views or (_WIDE if ratio >= WIDE_RATIO else _PLAIN)[0]
    frames = settings.frames or min(len(points), MAX_FRAMES)
    return Atlas(views, frames, (width, settings.texels), texel, low - BORDER * texel, ratio)


def width_to_depth(points: Array) -> float:
    """The upper body's greatest width over its trunk's depth, from (frames, vertices, 3).

    The paper's two groups differ by outstretched limbs, and a walker's stride must not count.
    """
    angles = np.linspace(0, np.pi, 12, endpoint=False)
    widths, depths = [], []
    for pose in points[:: -(-len(points) // MAX_FRAMES)]:
        across = pose[:, :2] @ np.array([np.cos(angles), np.sin(angles)])
        height = (pose[:, 2] - pose[:, 2].min()) / np.ptp(pose[:, 2])
        widths.append(np.ptp(across[height > 0.45], axis=0).max())
        slices = (across[np.abs(height - level) < 0.06] for level in np.linspace(0.6, 0.85, 6))
        depths += [np.ptp(each, axis=0).min() for each in slices if len(each) > 2]
    return float(np.mean(widths) / max(np.quantile(depths or widths, 0.25), 1e-3))
