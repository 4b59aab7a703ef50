"""The search for a proof of any mix of terms: in high precision first, and then in fractions."""
