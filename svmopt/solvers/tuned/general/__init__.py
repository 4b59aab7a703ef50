"""The tuned engine for any mix of terms."""
