"""Many flights of one model, from NumPy and from Gymnasium."""
