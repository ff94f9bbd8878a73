"""Recipes that rebuild the compact tagger and the bundled matrices."""
