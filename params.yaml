# What `unhaze data prepare` and `dvc repro` make. `unhaze data add` fills in the data sets.
datasets:
  samples:
    source: downloads/samples
    layout: clear
    registration:
    haze: {}
fetch: [samples]

# Shares of the scenes, for sets that bring no split of their own.
split: {val: 0.1, test: 0.1, seed: 0}

# Validation and test haze is made once, at every level. Training draws fresh haze from the same
# settings. A data set's own `haze` section overrides keys of this one.
haze:
  seed: 0
  levels:
    light: {density: [0.1, 0.5], weight: 1.2}
    medium: {density: [0.4, 1.0], weight: 1.5}
    dense: {density: [1.0, 2.5], weight: 0.5}
  airlight: [0.75, 1.0]
  tint: 0.08
  even_share: 0.65
  patchy_share: 0.1
  noise: 0.015
  jpeg_share: 0.2
  jpeg_quality: [70, 98]
  max_side: 1024
