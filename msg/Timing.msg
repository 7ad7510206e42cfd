# How long one stage of a frame took.
string stage
float64 seconds
