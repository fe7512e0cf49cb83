"""What makes a result false, and shows only when subjects are compared."""
