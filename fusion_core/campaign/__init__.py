"""Many conditions from one table."""

from fusion_core.campaign.outputs import Outcome
from fusion_core.campaign.runner import run_campaign

__all__ = ["Outcome", "run_campaign"]
