"""LARS-EN, its kernel, and the rules that choose the penalties."""
