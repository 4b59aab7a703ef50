"""scikit-learn estimators. `settings` reads their parameters, and `base` is what they share."""

from svmopt.estimators.compressed import CompressedSVC
from svmopt.estimators.svc import SVC

__all__ = ["SVC", "CompressedSVC"]
