"""The Earth, its atmosphere and its turbulence."""
