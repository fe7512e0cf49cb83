description: Leave one session out, to see whether a model holds on another day

methods: [autosda]

evaluation: {scheme: sessions}
