# Indices into sub_scores and Plan.weights.
uint8 COLLISION=0
uint8 DRIVABLE_AREA=1
uint8 DIRECTION=2
uint8 TTC=3
uint8 PROGRESS=4
uint8 COMFORT=5

# Poses at 0.5, 1.0 ... 4.0 s in the frame of Plan.origin, in metres and radians.
float64[8] x
float64[8] y
float64[8] heading

# As the network predicts them, from 0 (bad) to 1 (good).
float64[6] sub_scores

# With p the sub-scores and w the weights:
# w0 ln p0 + w1 ln p1 + w2 ln p2 + ln(w3 p3 + w4 p4 + w5 p5)
float64 total

# Why it was vetoed. A vetoed candidate is selected only if all are, to brake along it.
string discarded

# What slows it along its line, such as "signal" or "time gap". Empty if nothing does.
string slowed_by

# The id of the object for which it is slowed or vetoed, if any.
string object

# With `rules.enforce` false: what the rules would have done to it.
string unheeded
