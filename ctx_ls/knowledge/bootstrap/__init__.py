"""What `ctx init` proposes for a repository that has written nothing down. Each guess cites its evidence."""
