# One other road user, or an obstacle.

uint8 VEHICLE=0
# On foot or on two wheels, and animals. They get more room, and have priority on a crossing.
uint8 PERSON=1
# Such as a cone.
uint8 STATIC=2

# The same from one message to the next. If any is empty, objects are matched by their places.
string id
uint8 kind

# Of its box's centre, with x along its length.
geometry_msgs/Pose pose

# Length, width and height, in metres.
geometry_msgs/Vector3 size

# If false, the velocity is derived from earlier messages.
bool has_velocity

# Over the ground, along the axes of the header's frame, in m/s.
geometry_msgs/Vector3 velocity
