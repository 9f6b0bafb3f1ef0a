"""`make bench`: whole processes, ours and the peers in turn, on data made from a seed."""
