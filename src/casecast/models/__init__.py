"""scikit-learn estimators and operators that know nothing of time or buildings."""

import lazy_loader

# The names in __init__.pyi are imported on first use, as a forecast needs few of them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
