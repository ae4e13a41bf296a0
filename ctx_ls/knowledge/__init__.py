"""What people wrote down about the project."""
