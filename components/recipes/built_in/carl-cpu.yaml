# The whole FFA-Net, teacher and CARL, cut to a trial of minutes on two cores.
extends: carl
samples: {crop: 48, view: [0.5, 1], max_side: 192, rotate: false}
losses:
  contrast: {extractor: timm/vgg16.tv_in1k}
optimiser: {warmup: 0.1}
train: {steps: 100}
validation: {times: 2, scenes: 6, max_side: 64}
resources: {device: cpu}
