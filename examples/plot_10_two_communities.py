"""
Do two communities ask differently?
===================================

Questions about Python and about JavaScript give different networks. But so do two random halves of
the same questions, so we need a test to say which differences are real. The classes are
model-labelled, so a difference may also come from how the tagger reads each community's words.
"""

# %%
# The test needs samples that share no questions, so we leave out those with both tags.
import matplotlib.pyplot as plt

from skbn import BayesianNetworkMultiLabelClassifier
from skbn.datasets import load_question_entities
from skbn.inspection import compare_networks
from skbn.plotting import network_layout, plot_comparison, plot_network

python = load_question_entities(tag="python")
javascript = load_question_entities(tag="javascript")
both = python.data.index.intersection(javascript.data.index)
samples = {
    "Python": (python.data.drop(both), python.target.drop(both)),
    "JavaScript": (javascript.data.drop(both), javascript.target.drop(both)),
}

# %%
# Side by side, the two graphs are dense, and it is hard to say which differences matter.
models = {name: BayesianNetworkMultiLabelClassifier().fit(X, Y) for name, (X, Y) in samples.items()}
layout = network_layout(models.values(), size=(6.5, 7))
figure, axes = plt.subplots(1, 2, figsize=(13, 7.5), layout="constrained")
for (name, model), ax in zip(models.items(), axes, strict=True):
    n_questions = len(samples[name][0])
    ax.set_title(f"{name}: {n_questions:,} questions", fontsize=16)
    plot_network(model, layout=layout, ax=ax)

# %%
# ``compare_networks`` mixes the questions and splits them at random 1,000 times, to see how much
# two samples differ by chance alone.
result = compare_networks(
    BayesianNetworkMultiLabelClassifier(), samples["Python"], samples["JavaScript"], random_state=0
)
print(f"Edges that only one network has: {result.n_different_edges}")
print(f"The same, for random splits: {result.n_different_edges_by_chance.mean():.0f} on average")
print(f"p-value of the test: {result.p_value:.3f}")

# %%
# The test also names the pairs of classes that go together differently in the two communities.
# Pairs whose difference could be chance are drawn faintly.
ax = plot_comparison(result, names=("Python", "JavaScript"))

# sphinx_gallery_thumbnail_number = 2
