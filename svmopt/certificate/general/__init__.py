"""The checker for any mix of terms. docs/evidence/error-analysis.md has its argument."""
