# Written by `ctx lock`. You may add `triggers`, `files` and `symbols` to a record here; they are kept.
version: 1
decisions:
  - id: ADR-001
    title: Money is in cents
    status: accepted
    date: '2025-01-31'
    path: .context/decisions/ADR-001-cents.md
