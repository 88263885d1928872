# One pad, and where its values lie in TactileFrame.texels.

string finger  # finger_0, thumb or finger_2
string link    # proximal or distal
uint16 start
uint16 columns
uint16 rows
float32 pitch_m
bool[] exists  # row by row; the corners of the fingertips have no texels
