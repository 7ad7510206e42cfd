# One frame's candidates and the choice among them.

# The capture time, and the odometry's frame.
std_msgs/Header header

# The rear axle at the capture time. The candidates are relative to it.
geometry_msgs/Pose origin

Candidate[] candidates

# Index into candidates; -1 when there is nothing to follow.
int32 selected

# "total" (the highest), "search" (the highest, and found by the search), "steadiness",
# "lane keeping", "rules" (a higher one had a conflict) or "least harm" (all were vetoed).
string selected_by

# The last candidate is what the search found, not one of the network's own.
bool last_is_searched

# Why there is nothing to follow. Otherwise empty. With uncalibrated cameras, the candidates are
# still given.
string withdrawn

# The network expects even the selected candidate to cause a collision.
bool collision_likely

# At each pose of the path with the same stamp, in m/s and m/s^2.
float64[] speeds
float64[] accelerations

# The weights are in the order of Candidate.sub_scores.
string style
float64[6] weights

# What the network was told. The source is "command", "route" or "default".
string command
string command_source
geometry_msgs/Vector3 ego_velocity
geometry_msgs/Vector3 ego_acceleration

Timing[] timings
string checkpoint
string checkpoint_sha256

# What slows the selected candidate along its line. Empty if nothing does; then
# `distances` is empty too.
string slowed_by

# How far along that line each pose of the path lies, in metres.
float64[] distances

# Where along it the rear axle is to rest for that reason, in metres; or infinity.
float64 stop_distance
