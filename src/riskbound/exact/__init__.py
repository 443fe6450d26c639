"""Exact cross-validation of a sequence of threshold rules (Ishkina and Vorontsov)."""
