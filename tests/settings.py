import atexit
import os
import shutil
import tempfile

# Each test process gets a home of its own, whatever the developer's shell says.
os.environ["PRICEDESK_HOME"] = tempfile.mkdtemp(prefix="pricedesk-test-")
for name in ("INBOX", "FILES", "STORAGE", "HTTPS", "EMAIL_URL", "URL", "OIDC_ISSUER", "SECOND_FACTOR"):
    os.environ.pop(f"PRICEDESK_{name}", None)
# One process's tests share a throttle.
os.environ["PRICEDESK_API_RATE"] = "1000/second"
# On tiny frames, more threads only cost time. The processes that tests start still get polars' default.
os.environ.setdefault("POLARS_MAX_THREADS", "1")
atexit.register(shutil.rmtree, os.environ["PRICEDESK_HOME"], ignore_errors=True)

from pricedesk.settings import *  # noqa: E402, F403
from pricedesk.settings import DATABASES, HOME, ON_SQLITE  # noqa: E402

PASSWORD_HASHERS = ["tests.hashers.QuickHasher"]

if ON_SQLITE:
    # A file, so that threads and real worker processes share it.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
