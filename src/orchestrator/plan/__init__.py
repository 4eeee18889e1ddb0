"""Planning from the index alone: cut the scope into parts, give each its lanes, and say what that will cost."""

from .dealing import affordable
from .forecast import forecast
from .lanes import BLIND, given_lane, opening_size, plan_lanes, sweep

__all__ = [
    "BLIND",
    "affordable",
    "forecast",
    "given_lane",
    "opening_size",
    "plan_lanes",
    "sweep",
]
