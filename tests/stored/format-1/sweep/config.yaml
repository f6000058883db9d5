datasets:
- dataset:
    path: flags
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
  split:
    test_size: 0.3
    runs: 2
    folds: null
    stratify: false
    seed: 0
  scale: minmax
  som:
    rows: 5
    columns: 5
    topology: rectangular
    epochs: 5
    learning_rate: 0.05
    radius: 1.0
    training: sequential
    init: rows
  classifier:
    neighbors: auto
    threshold: auto
    rule: auto
    count: auto
    measure: f1
  ensemble:
    maps: 20
  baselines:
    svm_c: 1.0
    tree_leaf_rows: 2
    knn_neighbors: 5
    mlknn_neighbors: 10
    mlknn_smoothing: 1.0
    bpmll_hidden_share: 0.2
    bpmll_learning_rate: 0.05
    bpmll_epochs: 100
    extra_trees: 100
  method: ml-som
sweep:
  mode: one-at-a-time
  values:
    som.radius:
    - '1'
    - '2'
  recommend: true
