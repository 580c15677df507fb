# Marks this folder as an Unhaze workspace. Unhaze maintains this file.
format: 1
# A release that changes what a stage writes raises its revision, so that DVC runs it again.
revisions: {index: 1, split: 1, register: 1, haze: 1}
