"""Offline comparison of methods and policies, and its report."""
