"""Demonstrations: recording, exporting and auditing them."""
