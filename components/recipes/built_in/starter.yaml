# The model that ships. It needs varied photos and haze: see starter/ in the source.
extends: swift-cpu
network: {thumbnail: 192}
samples: {crop: 192, max_side: 481, staged_share: 0.6, clear_share: 0.02}
optimiser: {lr: 3e-3, weight_decay: 0.1, warmup: 0.02}
train: {steps: 7000, ema_decay: 0.998}
