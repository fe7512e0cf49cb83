"""What MNE reads, with the facts that it passes over."""
