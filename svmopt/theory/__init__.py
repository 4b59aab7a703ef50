"""The claims of the two source texts, as things to compute.

Sheldon, *Notes on Support Vector Machines*: the geometry, the perceptron, the derivation of the
hard margin, and the SVM as a cost function. Cotter, Shalev-Shwartz and Srebro, *Learning Optimally
Sparse Support Vector Machines*: the rest. The losses are in `svmopt.losses`.
"""

from svmopt.theory.bounds import compression_bound, hinge_sample_size
from svmopt.theory.deriving import derivation
from svmopt.theory.distribution import OrthonormalDistribution
from svmopt.theory.fitting import fit_cost, fit_in_ball
from svmopt.theory.geometry import angle, contour, distances, heights, margin, slope
from svmopt.theory.mistake_bound import perceptron
from svmopt.theory.randomized import RandomizedClassifier
from svmopt.theory.rates import excess_error_rate, learner_sample_rate, uniform_sample_rate

__all__ = [
    "OrthonormalDistribution",
    "RandomizedClassifier",
    "angle",
    "compression_bound",
    "contour",
    "derivation",
    "distances",
    "excess_error_rate",
    "fit_cost",
    "fit_in_ball",
    "heights",
    "hinge_sample_size",
    "learner_sample_rate",
    "margin",
    "perceptron",
    "slope",
    "uniform_sample_rate",
]
