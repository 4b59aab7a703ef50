"""Models whose centres are a few of the rows, and which keep a teacher's margins to within ε.

`sparsify` is the paper's method, `refinement` drops more of its vectors, and `sparsest` proves how
few will do.
"""
