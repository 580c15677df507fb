# The fast network, trained in minutes on two cores.
network: {name: swift, width: 16, thumbnail: 128}
samples: {crop: 128, view: [0.5, 1], max_side: 320, jitter: 0.3, clear_share: 0.08}
optimiser: {lr: 2e-3, betas: [0.9, 0.99], weight_decay: 0.02, warmup: 0.05, clip_norm: 1}
train: {steps: 3000, batch: 16, ema_decay: 0.995, checkpoint_seconds: 60}
validation: {times: 5}
