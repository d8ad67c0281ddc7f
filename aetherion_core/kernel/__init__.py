"""What every compiled system runs on: its record, start, scheduler, trim solver and checkpoints."""
