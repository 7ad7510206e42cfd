# All that the tracker sees. Publish it steadily, also when it is empty.

# When they were seen, and a fixed frame or one on the car.
std_msgs/Header header

Object[] objects
