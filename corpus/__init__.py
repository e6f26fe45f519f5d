"""Importers, exporters, splits and reports."""
