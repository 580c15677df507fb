"""Data sets: recognising them, preparing them in DVC stages, and reading them back."""
