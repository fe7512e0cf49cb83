description: Every rule for GSDA's penalties, by AUC, features kept and time

methods:
  - gsda
  - gsda_bm
  - gsda_bmstop
  - gsda_stop
  - gsda_icomp
  - gsda_gcv
  - gsda_balancing
  - gsda_corner
  - gsda_evidence
  - gsda_cv

speller: null
