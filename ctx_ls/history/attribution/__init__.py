"""Works out which recorded edit wrote each line, by comparing content."""
