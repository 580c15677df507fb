# Unhaze's data pipeline, run once for each data set in params.yaml.
# Outputs persist, so that a stage redoes only the files whose inputs changed.
stages:
  fetch:
    foreach: ${fetch}
    do:
      cmd: unhaze stage fetch ${item}
      outs:
        - downloads/${item}: {cache: false, persist: true}

  index:
    foreach: ${datasets}
    do:
      cmd: unhaze stage index ${key}
      deps:
        - ${item.source}
      params:
        - datasets.${key}.layout
        - unhaze.yaml: [revisions.index]
      outs:
        - prepared/${key}/index: {persist: true}

  split:
    foreach: ${datasets}
    do:
      cmd: unhaze stage split ${key}
      deps:
        - prepared/${key}/index/index.json
      params:
        - split
        - unhaze.yaml: [revisions.split]
      outs:
        - prepared/${key}/split: {persist: true}

  register:
    foreach: ${datasets}
    do:
      cmd: unhaze stage register ${key}
      deps:
        - prepared/${key}/index/index.json
      params:
        - datasets.${key}.registration
        - unhaze.yaml: [revisions.register]
      outs:
        - prepared/${key}/register: {persist: true}

  haze:
    foreach: ${datasets}
    do:
      cmd: unhaze stage haze ${key}
      deps:
        - prepared/${key}/index/index.json
        - prepared/${key}/split/split.json
      params:
        - haze
        - datasets.${key}.haze
        - unhaze.yaml: [revisions.haze]
      outs:
        - prepared/${key}/haze: {persist: true}
