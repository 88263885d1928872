"""Fitting and calibrating models. The only package that imports torch."""
