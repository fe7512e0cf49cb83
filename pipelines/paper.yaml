description: Table 1 of Peterson and Spies (2019)

preprocessing: {low_hz: 0.1, high_hz: 12, filter_order: 4, tmin_s: 0, tmax_s: 1, rate_hz: 32}

methods: [sda, gsda, gsda_bm, gsda_bmstop, gsda_stop]

evaluation: {scheme: shuffled, folds: 10, seed: 0}

speller: null  # shuffled folds train on a part of every letter

reference:
  source: Peterson and Spies (2019), Table 1
  auc:  # mean and standard deviation over their 25 subjects
    sda: [0.86, 0.02]
    gsda: [0.87, 0.02]
    gsda_bm: [0.87, 0.02]
    gsda_bmstop: [0.90, 0.02]
    gsda_stop: [0.90, 0.02]
