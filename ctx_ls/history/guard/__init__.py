"""The guard, which notices a change that takes back what a commit or a prompt did on purpose."""
