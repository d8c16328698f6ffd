"""What editors decide: placements, their experiments, and rules that pin, boost, bury and block."""
