"""Sends requests to models within the budget and quotas."""
