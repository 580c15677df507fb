# Table II of the IPRDehazeNet paper. On a CPU, add `--recipe ipr-cpu`.
recipe: ipr
variants:
  base: {network.msfe: false, network.afwf: false}
  msfe: {network.msfe: true, network.afwf: false}
  fusion-strategy: {network.msfe: false, network.afwf: true}
  both: {network.msfe: true, network.afwf: true}
