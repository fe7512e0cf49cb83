description: AutoSDA beside its peers, on the same folds

methods:
  - autosda
  - gsda_stop
  - shrinkage_lda
  - bayesian_lda
  - stepwise_lda
  - toeplitz_lda
  - xdawn_tangent  # needs the "riemann" extra
