"""Text in, entities out. torch and transformers are imported only to run a model."""
