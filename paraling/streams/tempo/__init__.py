"""Speech tempo: three sources of time-marked phones, and the features computed from them."""
