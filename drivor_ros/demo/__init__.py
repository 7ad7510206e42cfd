"""The demo: the simulator and the planner in closed loop, recorded and evaluated."""
