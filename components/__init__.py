"""The domain of Unhaze: images, data, haze, networks, training, inference and their records."""
