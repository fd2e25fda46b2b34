"""What the bundle alone can say of a camera's frames, for the node and `replay` alike."""

from acci_deploy.readings.factors import Reading, read_factors
from acci_deploy.readings.monitor import Monitor, rank_factors

__all__ = ["Monitor", "Reading", "rank_factors", "read_factors"]
