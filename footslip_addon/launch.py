"""`launch.py -- MODULE ARGUMENTS`: load this copy of the package, wherever it is, and run a module.

It is how Footslip starts itself in another process, since an extension is on no import path.
With `--as NAME` first, the package gets that name, so that its pickles can be read.
"""

import importlib
import importlib.util
import sys
from pathlib import Path
from types import ModuleType

if __name__ == "__main__":
    name = sys.argv[2] if sys.argv[1] == "--as" else "footslip_launched"
    parent = name
    while parent := parent.rpartition(".")[0]:  # an extension's is bl_ext.REPOSITORY
        sys.modules[parent] = ModuleType(parent)
    spec = importlib.util.spec_from_file_location(name, Path(__file__).with_name("__init__.py"))
    assert spec and spec.loader
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
    module, *arguments = sys.argv[sys.argv.index("--") + 1 :]
    if status := importlib.import_module(f"{spec.name}.{module}").main(arguments):
        sys.exit(status)
