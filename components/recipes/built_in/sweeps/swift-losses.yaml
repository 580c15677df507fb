# Which losses the swift recipes should use. The same runs with L1 alone are in carl-ablation.
recipe: swift-carl-cpu
seeds: 3
variants:
  teacher: {losses.consistency: 1, losses.contrast.weight: 0}
  light-both: {losses.consistency: 0.5, losses.contrast.weight: 0.3}
  psnr: {losses.l1: 0, losses.psnr: 0.03, losses.consistency: 0, losses.contrast.weight: 0}
  psnr-light-both:
    {losses.l1: 0, losses.psnr: 0.03, losses.consistency: 0.5, losses.contrast.weight: 0.2}
