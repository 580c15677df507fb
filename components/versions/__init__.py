"""Data versions: DVC holds the files, and git names each prepared state."""
