"""Our own solvers. They never import CVXPY, and never decide that an answer is optimal."""
