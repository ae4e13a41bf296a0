"""What a project is made of, read from its files."""
