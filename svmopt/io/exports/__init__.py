"""Models in forms that run without svmopt."""
