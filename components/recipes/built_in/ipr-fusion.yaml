# The paper's Eq. 5 as printed. Its result is a fused picture, in which hot objects stay visible.
extends: ipr
losses: {objective: fusion, l1: 1, gradient: 10}
