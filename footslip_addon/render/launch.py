"""What a rendering Blender runs: load this copy of the package, wherever it is, and work."""

import importlib
import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    spec = importlib.util.spec_from_file_location(
        "footslip_worker", Path(__file__).parents[1] / "__init__.py"
    )
    assert spec and spec.loader
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
    importlib.import_module(f"{spec.name}.render.worker").work(Path(sys.argv[-1]))
