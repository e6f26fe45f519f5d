"""Decides which items make up the dataset."""
