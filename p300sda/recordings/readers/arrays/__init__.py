"""Files that are a bag of named arrays: .mat and .npz."""
