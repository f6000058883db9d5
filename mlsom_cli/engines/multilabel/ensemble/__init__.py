"""The ensemble of maps. `model` fits `chains` of `members`, and `blending` weighs them."""
