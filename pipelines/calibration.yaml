description: AUC against the length of calibration, with and without a prior from the other subjects

methods:
  - autosda
  - {name: autosda_prior, method: autosda, prior: others}
  - shrinkage_lda

evaluation:
  learning_curve: [0, 180, 360, 720, 1440]  # 0 is the prior alone

speller: null
