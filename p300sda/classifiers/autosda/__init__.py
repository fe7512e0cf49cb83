"""AutoSDA: a model of the noise, a model of the response, and what other subjects tell."""
