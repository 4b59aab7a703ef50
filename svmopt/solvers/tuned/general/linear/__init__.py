"""Quick methods for large linear problems. They may give up."""
