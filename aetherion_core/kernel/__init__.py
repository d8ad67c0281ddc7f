"""The FMI rules that every model shares. They are compiled with its physics."""
