# What is known of the viscosity. The model, the method, the seed and the shakes determine the rest.

std_msgs/Header header
string run_id
string model_hash
string method
uint32 seed
Features[] shakes

float64 viscosity_cst
float64[2] interval_cst  # holds the truth with a probability of 95%
bool outside_model       # the shakes fit no liquid that the model knows
float64[] log10_cst      # where the density is given
float64[] density
