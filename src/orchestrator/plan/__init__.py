"""Planning from the index alone: cut the scope into parts, give each its lanes, and say what that will cost."""

from .forecast import Plan, PlannedLane, forecast
from .lanes import BLIND, given_lane, opening_size, plan_lanes, sweep

__all__ = [
    "BLIND",
    "Plan",
    "PlannedLane",
    "forecast",
    "given_lane",
    "opening_size",
    "plan_lanes",
    "sweep",
]
