"""Why a line is there: capture of prompts and edits, and attribution by content."""
