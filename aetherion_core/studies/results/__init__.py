"""Results as tables, in files and on the screen."""
