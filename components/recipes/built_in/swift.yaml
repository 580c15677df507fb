# The fast network at full size, for a GPU.
extends: swift-cpu
network: {width: 32, thumbnail: 256}
samples: {crop: 256, max_side: 640}
optimiser: {lr: 1e-3, warmup: 0.02}
train: {steps: 100000, batch: 32, ema_decay: 0.999, checkpoint_seconds: 300}
validation: {times: 20}
resources: {device: gpu}
