description: The paper's five methods and AutoSDA, with letter decoding and a learning curve

methods: [sda, gsda, gsda_bm, gsda_bmstop, gsda_stop, autosda]

evaluation:
  folds: 5
  learning_curve: [360, 1080]
