"""From a title to its labels: where the text half and the network half meet."""
