# The project's own words. Each entry has a `term` and a `definition`.
version: 1
terms: []
