"""Scoring models on pictures whose ground truth is known."""
