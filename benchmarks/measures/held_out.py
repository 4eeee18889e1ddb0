"""The same comparison as `quality`, on cases that no prompt was revised against."""

from functools import partial

from . import quality

measure = partial(quality.measure, folder="held_out")
