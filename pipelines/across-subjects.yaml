description: Train on the other subjects only, with no calibration

methods: [autosda]

evaluation: {scheme: subjects}
