"""What every layer may use: errors, wording, array types, seeds and chunking."""
