description: Leave one letter out

methods: [autosda]

evaluation: {scheme: letters}
