"""Multi-label classification with self-organizing maps, and feature selection with K-FLANN."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Loaded on first use: scikit-learn takes longer to import than most commands take to run.
_HOMES = {
    "SOM": "estimators.som",
    "MLSOMClassifier": "estimators.classifiers",
    "SOMEnsembleClassifier": "estimators.classifiers",
    "GrowingSOMClassifier": "estimators.classifiers",
    "KFLANN": "estimators.kflann",
    "KFLANNSelector": "estimators.kflann",
    "load_model": "experiments.saved",
    "compare": "experiments.mlsom.api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
