"""`compress`: train a small student, whose centres are free to move, on a teacher's answers.

The `distiller` has the teacher label a `transfer_set`, picks `initial_centers`, runs the `descent`,
and measures the student's `fidelity` for the `report`.
"""
