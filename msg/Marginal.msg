# What is known of one quantity.

string name          # its key in labels, such as viscosity_cst or fill
string unit          # empty for a share, which runs from 0 to 1
float64 value        # NaN if it is not known
float64[2] interval  # holds the truth with a probability of 95%
string open_end      # low or high, if that end of the interval is no real bound
bool logarithmic     # whether `states` are the log10 of values
float64[] states     # where the density is given; empty for a value that the goal gave as known
float64[] density

# A quantity that is one of some names has these instead, and its value and interval are NaN.
string[] classes
float64[] probabilities
