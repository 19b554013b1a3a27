"""The five cases that cannot ship, because their source, ASPIRE, states no licence."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path

SOURCE = (
    "https://raw.githubusercontent.com/hwlee924/Large-Airfoil-Model/"
    "5353a862ec8c453788efef4e8aa8040148efbe6c/ASPIRE/Airfoils/RAE%202822/AGARD-AR-138/"
)
# File name and SHA-256, by the paper's case number.
FILES = {
    2: (
        "RAE 2822_Am2.18_M0.676_Re5.7e6_A.csv",
        "eb8aa09c7aeff8ba9f07900384c3ee19678681e485346855fd390f656bf3edd8",
    ),
    6: (
        "RAE 2822_A3.22_M0.728_Re6.5e6_A.csv",
        "5d0abff073231f27afb011e76e1cfb120131610db9ba44f1ae5a006e965feea1",
    ),
    8: (
        "RAE 2822_A3.19_M0.750_Re6.2e6_A.csv",
        "5f5ed7a34f5ce15867788b2bf21a9a13218142fe6a5293786635c75ee66e66e3",
    ),
    10: (
        "RAE 2822_A3.19_M0.745_Re2.7e6_A.csv",
        "5529c61058d445c38ba59ca4f696e7349ffd6573b5fc83c62f4ef67fea16551f",
    ),
    11: (
        "RAE 2822_A3.19_M0.74_Re2.7e6_A.csv",
        "380f1b3ace82da1f4869447e9c48e095dfcaa3ce58d865d5facf21526525eac5",
    ),
}


def cache() -> Path:
    """Return the folder that downloads go to."""
    root = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(root) / "fusion-core" / "rae2822"


def intact(path: Path, checksum: str) -> bool:
    """Say whether the file exists and has this SHA-256."""
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == checksum


def find(case: int) -> Path | None:
    """Return an intact copy of the case's file from the cache or FUSION_CORE_DATA, if any."""
    name, checksum = FILES[case]
    folders = [cache()]
    if reference := os.environ.get("FUSION_CORE_DATA"):
        folders.append(Path(reference) / "rae2822")
    return next((folder / name for folder in folders if intact(folder / name, checksum)), None)
