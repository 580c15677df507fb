# The starter's data. `photos` is the folder that gather.py writes.
datasets:
  photos: {source: photos, layout: depth, registration: null, haze: {}}
fetch: []
split: {val: 0.06, test: 0.02, seed: 0}
haze:
  seed: 0
  levels:
    light: {density: [0.1, 0.5], weight: 1.2}
    medium: {density: [0.4, 1.0], weight: 1.6}
    dense: {density: [1.0, 2.5], weight: 0.4}
    distance: {model: distance, density: [1.0, 3.5], weight: 0.9}
    smoke: {model: smoke, density: [0.8, 4.5], weight: 0.7}
  airlight: [0.75, 1.0]
  tint: 0.12
  even_share: 0.6
  patchy_share: 0.05
  noise: 0.015
  jpeg_share: 0.2
  jpeg_quality: [70, 98]
  max_side: 1024
