"""Bags and tables: writing and reading them needs no ROS."""
