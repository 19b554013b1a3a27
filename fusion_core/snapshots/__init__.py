"""The methods that learn from the fields of other conditions: hybrid, CPOD and gappy POD."""

from fusion_core.snapshots.fusion import fuse_with_snapshots

__all__ = ["fuse_with_snapshots"]
