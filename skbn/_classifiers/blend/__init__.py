"""The conditional network's default base model: a few models, weighted by how well they predict.

No one model suits every table. Words call for a linear model, a few telling words for a sparse
one, and measurements for trees. So each is fitted, and their log odds are blended.

What is fitted is kept as arrays in plain dicts, so that a pickle is small and names no class.
"""
