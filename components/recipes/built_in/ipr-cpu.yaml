# IPRDehazeNet, narrower and at a smaller working size: minutes on two cores.
network: {name: ipr, width: 8, thumbnail: 128}
samples: {crop: 192, view: [0.7, 1], max_side: 384, jitter: 0.15, deepened_share: 0.4, clear_share: 0.1}
# Under L1 alone, errors of brightness drown those of detail, and the result is blurred.
losses: {l1: 1, gradient: 0.3}
optimiser: {name: muon, lr: 4e-3, betas: [0.9, 0.99], weight_decay: 0.05, warmup: 0.05, clip_norm: 1}
train: {steps: 3000, batch: 8, ema_decay: 0.995, checkpoint_seconds: 60}
validation: {times: 4}
