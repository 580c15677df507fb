# Table 3 of the CARL paper, cut to minutes a run: the fast network, ResNet-18 features of small
# pictures, and the contrastive losses in the second half of a run only.
recipe: swift-cpu
seeds: 3
set:
  train.steps: 500
  train.batch: 8
  validation.times: 1
  losses.contrast: {extractor: timm/resnet18.a1_in1k, size: 48, other_densities: 1, start: 0.5}
variants:
  l1: {}
  divided: {losses.contrast.kind: divided, losses.contrast.weight: 0.02}
  carl: {losses.contrast.weight: 0.1}
  carl-teacher: {losses.contrast.weight: 0.1, losses.consistency: 0.3}
