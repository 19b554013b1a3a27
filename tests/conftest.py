import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference():
    """The folder of other people's files, which cannot ship with the project."""
    folder = os.environ.get("FUSION_CORE_DATA")
    if not folder:
        pytest.skip("FUSION_CORE_DATA does not name the folder of reference files")
    return Path(folder)
