"""Offline P300 brain-computer-interface analysis with sparse discriminant classifiers."""

import lazy_loader

__version__ = "0.3.0"

# Names load at first use, from the list in __init__.pyi: scikit-learn alone takes seconds to import.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
