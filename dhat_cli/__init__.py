"""Find the records that describe the same thing."""

__version__ = "0.1.0"
