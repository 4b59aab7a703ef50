"""The search for an answer in fractions. The verifier trusts none of it."""
