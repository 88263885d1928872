# What is known of the object. The model, method, seed, known values and shakes determine the rest.

std_msgs/Header header
string run_id
string container         # that the model is of; empty if it is of none
string model_hash
string method
uint32 seed
string known             # JSON object: the values that the goal vouched for, such as {"fill": 0.5}, and the tare
Features[] shakes

string contents          # liquid, still or empty; no text if they are not known
Marginal[] marginals     # one for each quantity, the main one first
float64[] joint_first    # states of the first two quantities, on a grid that covers the belief,
float64[] joint_second
float32[] joint_density  # and their density, a row for each of joint_first; empty if there is none

bool outside_model       # the result is not to be trusted,
string[] causes          # for these reasons
string[] notes           # what qualifies a result that stands
float64[] temperature_c  # the lowest and highest at which the model was calibrated, if it is known

# The viscosity's marginal again. NaN and empty if there is no viscosity.
float64 viscosity_cst
float64[2] interval_cst
float64[] log10_cst
float64[] density
