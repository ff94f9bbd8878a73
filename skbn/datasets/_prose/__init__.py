"""Turn the body of a post into prose: plain sentences, as the taggers were trained on."""
