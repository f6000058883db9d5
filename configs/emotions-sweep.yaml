# The ML-SOM paper's sensitivity analysis, on emotions. For your own data, add --dataset FILE.
dataset: emotions
method: ml-som
classifier: {neighbors: 4, threshold: 0.4}
sweep:
  mode: one-at-a-time  # or grid, for every combination
  values:
    classifier.threshold: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
    som.radius: [0.5, 1.0, 1.5, 2.0, 3.0]
    som.learning_rate: [0.01, 0.04, 0.05, 0.1, 0.3]
    classifier.neighbors: [0, 4, 8]
    method: [som-mll]
