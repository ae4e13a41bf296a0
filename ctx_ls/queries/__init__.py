"""Answers the questions that every front end asks. A front end only renders these answers."""
