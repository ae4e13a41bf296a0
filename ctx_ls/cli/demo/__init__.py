"""`ctx demo` runs the real commands and server on a scratch project with a made-up agent log."""
