# Table 3 of the CARL paper.
recipe: carl
variants:
  l1: {losses.consistency: 0, losses.contrast.weight: 0}
  divided: {losses.consistency: 0, losses.contrast.kind: divided, losses.contrast.weight: 0.1}
  carl: {losses.consistency: 0, losses.contrast.weight: 10}
  carl-teacher: {losses.consistency: 1, losses.contrast.weight: 10}
