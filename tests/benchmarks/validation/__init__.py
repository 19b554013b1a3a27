"""Score the calibrated method and its peers on data that they were not given."""
