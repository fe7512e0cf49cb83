description: Leave one run out

methods: [autosda]

evaluation: {scheme: runs}
