"""Flying one scenario: the stepping loop, its rows and its checkpoints."""
