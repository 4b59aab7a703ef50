"""The reference: the CVXPY formulations, and the help that they need on hard or large data."""
