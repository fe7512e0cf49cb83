"""SDA and GSDA: classification as a sparse regression."""
