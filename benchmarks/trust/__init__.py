"""The trust table: who solves what, who fails and says so, and who fails and claims success."""
