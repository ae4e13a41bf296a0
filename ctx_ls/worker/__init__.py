"""Background work for long-lived processes: watching, following logs, rechecking."""
