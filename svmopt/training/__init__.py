"""From labelled rows to a Classifier. The estimators and `svmopt fit` are built on this.

`recipes` says what to solve, and `pairs` solves it for each pair of classes. `scaling` and `tuning`
come before that, and `spreading` and `cluster` take the work to other processes and machines.
"""
