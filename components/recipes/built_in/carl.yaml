# The CARL paper's settings. Batch, length and decay, which it omits, are FFA-Net's.
network: {name: ffa}
samples: {crop: 240, rotate: true}
losses:
  l1: 1
  consistency: 1
  contrast:
    weight: 10
    extractor: timm/vgg19.tv_in1k
    temperature: 0.5
    # With the input and the DCP result, these make five negatives.
    other_densities: 3
    dcp: true
optimiser: {lr: 1e-4}
train: {steps: 500000, batch: 2, ema_decay: 0.999}
validation: {times: 100, max_side: 1024}
resources: {device: gpu}
