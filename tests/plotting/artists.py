"""Find the parts of a picture."""


def shafts(ax):
    return [patch for patch in ax.patches if (patch.get_gid() or "").startswith("edge_")]


def heads(ax):
    patches = list(ax.patches)
    return [patches[patches.index(shaft) + 1] for shaft in shafts(ax)]


def texts(ax):
    return [text.get_text() for text in ax.texts]
