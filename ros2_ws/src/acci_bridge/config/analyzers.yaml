# For diagnostic_aggregator, whose /diagnostics_agg is what rqt_robot_monitor shows.
/**:
  ros__parameters:
    policy:
      type: diagnostic_aggregator/GenericAnalyzer
      path: Policy
      find_and_remove_prefix: ["acci_policy"]
