"""The first-order methods of the paper."""
