import os
import sys
from pathlib import Path

from .cli.entry import main

# `serve` names its own copy in PYTHONPATH, but `python -m` prefers a checkout in the current folder. A worker of
# another release than its server would meet tables that it does not know, so this starts again without that folder.
named = os.environ.get("PYTHONPATH", "").partition(os.pathsep)[0]
if named and Path(named, "pricedesk/__main__.py").exists() and not sys.flags.safe_path:
    os.execv(sys.executable, [sys.executable, "-P", "-m", "pricedesk", *sys.argv[1:]])
main()
