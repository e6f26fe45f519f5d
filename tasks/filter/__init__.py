"""Measuring videos and deciding which to keep."""
