description: The adaptive speller, which is given the letters in their order and never a label

methods:
  - adaptive
  # With several subjects, each can start from the others' responses:
  # - {name: adaptive_prior, method: adaptive, prior: others}

speller:
  replay_sequences: [3, 5]
