"""Measurements, outside the test run. The Makefile has a target for each."""
