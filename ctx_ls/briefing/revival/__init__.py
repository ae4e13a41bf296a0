"""Recalls earlier conversations that bear on a prompt."""
