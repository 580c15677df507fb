# IPRDehazeNet at the paper's size and settings: batch 8, rate 1e-4, and 100 epochs of 10,900 pairs.
network: {name: ipr, width: 40, thumbnail: 512}
samples: {crop: 512, view: [0.7, 1], max_side: 1024, jitter: 0.15, deepened_share: 0.4, clear_share: 0.1}
losses: {l1: 1, gradient: 0.3}
optimiser: {lr: 1e-4}
train: {steps: 136250, batch: 8}
validation: {times: 50}
resources: {device: gpu}
