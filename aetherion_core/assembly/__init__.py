"""From a system of components to the code and the tables that the compiler and the linker take."""
