"""Trained functions: a two-class Model, and a Classifier that lets several of them vote."""
