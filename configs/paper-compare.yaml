# Tables 1 to 3 of the ML-SOM paper: its ten methods, and the two baselines that we add.
datasets: [flags.yaml, emotions.yaml, cal500.yaml, yeast.yaml, genbase.yaml]
methods: [ml-som, som-mll, svm-br, tree-br, knn-br, svm-lp, tree-lp, knn-lp, mlknn, bpmll,
          extra-trees, constant]
rules: own  # each method picks labels as it was published
