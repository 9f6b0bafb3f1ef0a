import atexit
import os
import shutil
import tempfile

# Each test process gets a home of its own, whatever the developer's shell says.
os.environ["PRICEDESK_HOME"] = tempfile.mkdtemp(prefix="pricedesk-test-")
os.environ.pop("PRICEDESK_INBOX", None)
atexit.register(shutil.rmtree, os.environ["PRICEDESK_HOME"], ignore_errors=True)

from pricedesk.settings import *  # noqa: E402, F403
from pricedesk.settings import DATABASES, HOME, ON_SQLITE  # noqa: E402

if ON_SQLITE:
    # A file, so that threads and real worker processes share it.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
