"""Loss functions. Images are N x 3 x H x W in [0, 1]."""
