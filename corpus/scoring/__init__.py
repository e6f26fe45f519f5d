"""Reads question sets and predictions, and scores them."""
