"""Structure and parameter learning."""
