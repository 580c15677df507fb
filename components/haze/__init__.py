"""Synthetic haze. Images are float32 RGB in [0, 1], height x width x 3, unless named pixels."""
