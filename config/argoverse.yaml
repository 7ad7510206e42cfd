# For bags from `drivor import` of Argoverse 2: its car, a Ford Fusion, is smaller than nuPlan's.
/**:
  ros__parameters:
    config_version: 1
    vehicle: {wheelbase: 2.85, width: 2.0, front: 3.85, rear: 1.03}
