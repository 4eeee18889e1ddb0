"""Audit a repository for security flaws with Claude, in isolated, budgeted and traced lanes."""

import lazy_loader

# `__init__.pyi` lists the names. Each is imported on first use, so that `laneaudit --help` answers at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
