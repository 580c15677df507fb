# Table 4 of the CARL paper: the weight of the contrastive loss.
recipe: carl
variants:
  weight-1: {losses.contrast.weight: 1}
  weight-5: {losses.contrast.weight: 5}
  weight-10: {losses.contrast.weight: 10}
  weight-15: {losses.contrast.weight: 15}
