# The fast network, trained in minutes on two cores.
network: {name: swift, width: 16, thumbnail: 128}
samples:
  crop: 128
  view: [0.6, 1]
  max_side: 384
  jitter: 0.2
  punchy_share: 0.5
  staged_share: 0.35
  dim_share: 0.05
  clear_share: 0.04
losses: {l1: 0, psnr: 0.03}
optimiser: {name: muon, lr: 4e-3, betas: [0.9, 0.99], weight_decay: 0.05, warmup: 0.05, clip_norm: 1}
train: {steps: 3000, batch: 16, ema_decay: 0.995, checkpoint_seconds: 60}
validation: {times: 5}
