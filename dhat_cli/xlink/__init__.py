"""Linking records across languages."""
