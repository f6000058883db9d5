dataset:
  path: iris
  labels: null
  target: null
  no_target: false
  ignore: []
  categorical: []
  keep: []
  group: null
  test: null
  missing: []
  blank_label_is_zero: false
  header: null
  skip_lines: null
  separator: null
  tag_separator: null
  decimal: null
  day_first: null
  sheet: null
kflann:
  clusters: auto
  vigilance: highest
  winner: most-matches
  tolerance: auto
  tuning: bisect
  order: outermost
  outliers: clip
  max_nodes: auto
search:
  mode: auto
  criterion: balanced-error
  exact_clusters: true
  min_features: 1
  max_features: null
  keep: []
  screen: true
  holdout: auto
  list_all: false
  max_subsets: 268435456
  seed: 0
features:
- '3'
- '4'
