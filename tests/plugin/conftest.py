import os
import sys
from pathlib import Path

import pytest

# These run in ParaView's own process, which test_in_paraview.py starts.
collect_ignore = [] if "paraview.simple" in sys.modules else ["inside"]


@pytest.fixture(scope="session")
def pvpython():
    """The ParaView that FUSION_CORE_PVPYTHON names, or else this environment's."""
    named, own = os.environ.get("FUSION_CORE_PVPYTHON"), Path(sys.executable).with_name("pvpython")
    if not (named or own.exists()):
        pytest.skip("there is no ParaView in this environment, nor in FUSION_CORE_PVPYTHON")
    return Path(named or own)
