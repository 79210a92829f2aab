"""The pipeline file: its models, its expressions and the plan compiled from them."""
