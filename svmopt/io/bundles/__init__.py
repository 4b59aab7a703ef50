"""A proof with its data and a checker, which anyone can run without svmopt."""
