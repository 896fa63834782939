"""The site's settings, kept away from the installation of whoever runs the tests."""

import os
import tempfile

_home = tempfile.TemporaryDirectory(prefix="gwweb-tests-")
os.environ["GWWEB_HOME"] = _home.name

from gwweb.settings import *  # noqa: E402, F403

GWWEB_DATA_ROOTS = []
GWWEB_RETRY_SECONDS = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# On disk, so that threads meet the same locks as in use.
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):  # noqa: F405
    DATABASES["default"]["TEST"] = {"NAME": f"{_home.name}/test.sqlite3"}  # noqa: F405
