# How one or more teachers would drive on from one frame. `drivor train --demonstrations` reads it.

# The stamp is that of the front camera's image.
std_msgs/Header header

# For each teacher in turn, 8 poses of the rear axle at 0.5 s to 4 s: x and y in metres and the
# heading in radians, as seen from the car at that stamp. The teachers keep their order.
float32[] poses
