# Every key, at its default. Copy this file to make your own; keys that you leave out keep these values.
description: AutoSDA in contiguous folds, with letter decoding

preprocessing:
  low_hz: 0.1
  high_hz: 12
  filter_order: 4
  tmin_s: 0
  tmax_s: 1
  rate_hz: 32
  reference: null   # average, or a list of channels
  baseline_s: null  # such as [-0.2, 0]
  fault_ratio: 50
  causal: false     # true for a model that is to score a live stream

artefacts:
  winsorise_percent: null
  reject_uv: null
  reject_sd: null

methods: [autosda]

evaluation:
  scheme: contiguous  # or shuffled, letters, runs, sessions, subjects, chronological
  folds: 10
  seed: 0
  step: blocks        # of chronological; or letters, runs, sessions
  learning_curve: []  # numbers of training flashes
  channel_curve: null # numbers of channels, for methods with best_channels

speller:
  decoder: overlap  # or sum
  confidence: 0.95
  idle: true        # type nothing where no item was attended
  language: null    # such as en, or a text file
  replay_sequences: []  # for the method adaptive: replay with so few sequences too
  flash_s: null     # as in the recording
  pause_s: null

erp: {}  # windows and channels for amplitudes and latencies; see docs/erp.md
