"""FMI 2.0: its rules, its C functions, the model description and the archives."""
