# The model that ships. It needs varied photos and haze: see starter/ in the source.
extends: swift-cpu
network: {thumbnail: 192, decast: true}
samples:
  crop: 192
  max_side: 481
  punchy_share: 0.85
  punchy_sky_share: 0.2
  staged_share: 0.25
  dim_share: 0.02
  clear_share: 0.035
optimiser: {lr: 3e-3, weight_decay: 0.1, warmup: 0.03}
train: {steps: 3200, ema_decay: 0.998}
validation: {times: 1}
