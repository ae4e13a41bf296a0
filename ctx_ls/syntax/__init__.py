"""What tree-sitter can tell about a file: its language, syntax errors, imports, symbols and patterns."""
