"""Facts derived from prompts."""
