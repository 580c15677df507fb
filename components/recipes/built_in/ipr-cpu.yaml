# IPRDehazeNet, narrower and at a smaller working size: minutes on two cores.
network: {name: ipr, width: 8, thumbnail: 128}
samples: {crop: 128, view: [0.6, 1], max_side: 384, jitter: 0.3, clear_share: 0.04}
losses: {l1: 1}
optimiser: {lr: 2e-3, betas: [0.9, 0.99], weight_decay: 0.05, warmup: 0.05, clip_norm: 1}
train: {steps: 6000, batch: 16, ema_decay: 0.995, checkpoint_seconds: 60}
validation: {times: 4}
