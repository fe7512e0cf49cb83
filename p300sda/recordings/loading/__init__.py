"""The steps in their order, for one file and then for a whole subject."""
