"""What is wrong now, and how much it matters given what the person is doing."""
