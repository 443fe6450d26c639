"""Numerical engines: arrays in, arrays out. They know nothing of pandas, files or printing."""
