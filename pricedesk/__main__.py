import os
import sys
from pathlib import Path

from .cli.entry import main

# 0.1.0's `serve` names its own copy in PYTHONPATH and starts its worker without -P, so a checkout in the current folder
# wins. That worker would meet tables that it does not know, so this starts again without that folder.
named = os.environ.get("PYTHONPATH", "").partition(os.pathsep)[0]
if named and Path(named, "pricedesk/__main__.py").exists() and not sys.flags.safe_path:
    os.execv(sys.executable, [sys.executable, "-P", "-m", "pricedesk", *sys.argv[1:]])
main()
