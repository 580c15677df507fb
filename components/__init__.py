"""The domain of Unhaze: images, data, haze, networks, training, inference and their records."""

from components.privacy import silence_telemetry

# The libraries read these variables as they are imported, and every path to them passes here.
silence_telemetry()
