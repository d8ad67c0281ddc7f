"""NASA's check cases: the comparison and its reports."""
