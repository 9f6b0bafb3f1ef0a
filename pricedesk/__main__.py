import os
import sys

from .cli.entry import main

# `serve` names its own copy in PYTHONPATH, but `python -m` prefers a checkout in the current folder. A worker of
# another release than its server would meet tables that it does not know, so this starts again without that folder.
if os.environ.get("PYTHONPATH") and not sys.flags.safe_path:
    os.execv(sys.executable, [sys.executable, "-P", "-m", "pricedesk", *sys.argv[1:]])
main()
