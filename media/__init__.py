"""Decoding, proxies, scenes and OCR. Knows no model and no Prefect."""
