"""The classifiers that P300 studies compare with."""
