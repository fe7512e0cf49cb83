"""The guesses of `p300sda init`."""
