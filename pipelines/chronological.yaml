description: Train on the past and test on what follows, with the causal preprocessing of a live system

preprocessing: {causal: true}

methods: [autosda]

evaluation: {scheme: chronological}
