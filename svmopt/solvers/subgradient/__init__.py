"""The paper's first-order methods, in `steps`; and one for any mix of terms, in `epochs`."""
