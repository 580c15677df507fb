# The starter's data. `photos` is the folder that gather.py writes.
datasets:
  photos: {source: photos, layout: depth, registration: null, haze: {}}
fetch: []
split: {val: 0.06, test: 0.02, seed: 0}
haze:
  seed: 0
  levels:
    light: {density: [0.15, 0.6], weight: 1.4}
    medium: {density: [0.6, 1.2], weight: 1.4}
    dense: {density: [1.2, 2.2], weight: 0.6}
    distance: {model: distance, density: [1.0, 3.0], weight: 0.3}
    smoke: {model: smoke, density: [0.8, 4.5], weight: 0.85}
  airlight: [0.8, 1.0]
  tint: 0.09
  angstrom: 0.8
  even_share: 0.2
  patchy_share: 0.2
  noise: 0.006
  jpeg_share: 0.05
  jpeg_quality: [70, 98]
  max_side: 1024
