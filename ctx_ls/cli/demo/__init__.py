"""`ctx demo`: a scratch project and a made-up agent log, put through the real commands and the real server."""
