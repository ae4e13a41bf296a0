"""Does the background work of long-lived processes: it watches files, follows agents' logs and reruns checkers."""
