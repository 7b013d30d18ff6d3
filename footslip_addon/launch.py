"""`launch.py -- MODULE ARGUMENTS`: load this copy of the package, wherever it is, and run a module.

It is how Footslip starts itself in another process, since an extension is on no import path.
"""

import importlib
import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    spec = importlib.util.spec_from_file_location(
        "footslip_launched", Path(__file__).with_name("__init__.py")
    )
    assert spec and spec.loader
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
    module, *arguments = sys.argv[sys.argv.index("--") + 1 :]
    if status := importlib.import_module(f"{spec.name}.{module}").main(arguments):
        sys.exit(status)
