"""Encode what a JSON file lists, beside that file."""

import json
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parents[2]))
    from footslip_addon.render import video
    from footslip_addon.render.settings import RenderSettings

    order = Path(sys.argv[-1])
    for name, (files, settings) in json.loads(order.read_text()).items():
        frames = [order.with_name(file) for file in files]
        video.encode([frames], [""], RenderSettings(**settings), order.with_name(f"{name}.mp4"))
