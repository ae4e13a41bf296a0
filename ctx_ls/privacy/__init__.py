"""Decides what text may be stored or shared, and finds the secrets in it."""
