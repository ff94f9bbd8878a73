"""The estimators: they validate, name and delegate."""
