"""Listening to a sensor's topic, and publishing views of it."""
