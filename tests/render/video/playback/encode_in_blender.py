"""Encode what a JSON file lists, beside that file."""

import json
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parents[4]))
    from footslip_addon.render.settings import RenderSettings
    from footslip_addon.render.video import encode

    order = Path(sys.argv[-1])
    for name, (files, settings) in json.loads(order.read_text()).items():
        frames = [order.with_name(file) for file in files]
        encode.encode([frames], [""], RenderSettings(**settings), order.with_name(f"{name}.mp4"))
