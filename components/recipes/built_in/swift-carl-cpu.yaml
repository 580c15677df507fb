# The fast network under the CARL paper's losses, short enough to compare them on two cores.
extends: swift-cpu
losses:
  l1: 1
  psnr: 0
  consistency: 1
  contrast: {weight: 10, extractor: timm/resnet18.a1_in1k, size: 48, other_densities: 1}
train: {steps: 600, batch: 8}
validation: {times: 1, scenes: 20}
